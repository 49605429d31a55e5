/* Only a server built with assertions has debug_discard_caches. For `make test-sanitized` the
 * linker sends some of the plugin's calls here, and every cache is discarded before them. */
#include "postgres.h"

#include "access/xact.h"
#include "storage/lockdefs.h"
#include "utils/inval.h"

#include "../../pg_decoder/plugin/host.h"
#include "../../pg_decoder/plugin/table_cache.h"

/* Filling the caches again takes milliseconds, so a large test could not bear it at each call. */
static void discard_caches(void)
{
    enum { PAUSE_NANOS = 1000000 };
    static int64 due;
    if (!IsTransactionState() || host_now_nanos() < due)
        return;
    InvalidateSystemCaches();
    due = host_now_nanos() + PAUSE_NANOS;
}

#define WRAP(type, name, parameters, arguments) \
    type real_##name parameters __asm__("__real_" #name); \
    type wrapped_##name parameters __asm__("__wrap_" #name); \
    type wrapped_##name parameters \
    { \
        discard_caches(); \
        return real_##name arguments; \
    }

/* regress/fuzz/fuzz.mk lists them too. */
WRAP(CachedTable *, table_cache_get, (TableCache * cache, Relation relation), (cache, relation))
WRAP(Relation, table_open, (Oid oid, LOCKMODE lock), (oid, lock))
WRAP(Relation, index_open, (Oid oid, LOCKMODE lock), (oid, lock))
WRAP(HeapTuple, SearchSysCache1, (int cache, Datum key), (cache, key))
WRAP(char *, get_namespace_name, (Oid oid), (oid))
