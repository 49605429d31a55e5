#include "host.h"

#include <time.h>

#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"
#include "fmgr.h"
#include "lib/ilist.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "core/digits.h"
#include "core/utf8.h"

#ifndef WITH_ADDRESS_SANITIZER

static void *resize(void *context, void *block, size_t size)
{
    /* Core knows nothing of interrupts, and whatever takes it long takes memory too. */
    CHECK_FOR_INTERRUPTS();
    return block ? repalloc_huge(block, size) : MemoryContextAllocHuge(context, size);
}

static void release(void *context, void *block)
{
    pfree(block);
}

Allocator host_allocator(MemoryContext context)
{
    return (Allocator){resize, release, context};
}

#else

/* The sanitizer cannot see into a memory context. So blocks come from malloc(), and are listed to
 * be freed with theirs. */
typedef struct BlockList {
    MemoryContextCallback on_reset;
    dlist_head blocks;
} BlockList;

static void release(void *list, void *block)
{
    dlist_node *node = (dlist_node *)block - 1;
    dlist_delete(node);
    free(node);
}

static void *resize(void *list, void *block, size_t size)
{
    CHECK_FOR_INTERRUPTS();
    dlist_node *node = block ? (dlist_node *)block - 1 : NULL;
    if (node)
        dlist_delete(node);
    node = realloc(node, sizeof *node + size);
    dlist_push_head(&((BlockList *)list)->blocks, node);
    return node + 1;
}

static void release_all(void *list)
{
    dlist_head *blocks = &((BlockList *)list)->blocks;
    while (!dlist_is_empty(blocks))
        free(dlist_pop_head_node(blocks));
}

Allocator host_allocator(MemoryContext context)
{
    BlockList *list = MemoryContextAlloc(context, sizeof *list);
    list->on_reset = (MemoryContextCallback){.func = release_all, .arg = list};
    dlist_init(&list->blocks);
    MemoryContextRegisterResetCallback(context, &list->on_reset);
    return (Allocator){resize, release, list};
}

#endif

/* The server looks up a conversion at each use, which it cannot do outside a transaction. */
static FmgrInfo to_utf8;

void host_prepare(void)
{
    Oid conversion = FindDefaultConversion(PG_CATALOG_NAMESPACE, GetDatabaseEncoding(), PG_UTF8);
    if (OidIsValid(conversion) && !OidIsValid(to_utf8.fn_oid))
        fmgr_info_cxt(conversion, &to_utf8, TopMemoryContext);
}

/* Missing bytes where a character has no equivalent. The server's usual call would raise an error
 * that names neither table nor row. */
static Bytes convert_to_utf8(int encoding, Bytes text, Arena *arena)
{
    size_t room = text.length * MAX_CONVERSION_GROWTH + 1;
    if (!OidIsValid(to_utf8.fn_oid) || room > PG_INT32_MAX)
        return (Bytes){NULL, 0};
    char *converted = arena_take(arena, room);
    Datum taken = FunctionCall6(&to_utf8, Int32GetDatum(encoding), Int32GetDatum(PG_UTF8),
                                CStringGetDatum(text.data), CStringGetDatum(converted),
                                Int32GetDatum((int32)text.length), BoolGetDatum(true));
    return (size_t)DatumGetInt32(taken) == text.length ? bytes_of_text(converted)
                                                       : (Bytes){NULL, 0};
}

Cell host_text(Bytes text, Arena *arena)
{
    int encoding = GetDatabaseEncoding();
    if (encoding == PG_UTF8 || ascii_prefix(text) == text.length)
        return cell_of_bytes(text);
    if (encoding != PG_SQL_ASCII)
        text = convert_to_utf8(encoding, text, arena);
    if (text.data && utf8_is_valid(text))
        return cell_of_bytes(text);
    return (Cell){
        CELL_UNREADABLE,
        .reason = "its text has no form in UTF-8. Leave the column out with column.exclude.list, "
                  "or set event.converting.failure.handling.mode=warn to send NULL"};
}

const char *host_name(const char *name, Arena *arena)
{
    Cell text = host_text(bytes_of_text(name), arena);
    return utf8_repaired(arena, text.state == CELL_VALUE ? text.bytes : bytes_of_text(name)).data;
}

const char *host_in_server_encoding(const char *text)
{
    return pg_any_to_server(text, (int)strlen(text), PG_UTF8);
}

/* The relay reads its exit status from the SQLSTATE. */
void host_raise(const Error *error)
{
    int state =
        error->kind == ERROR_CONFIG ? ERRCODE_INVALID_PARAMETER_VALUE : ERRCODE_DATA_EXCEPTION;
    ereport(ERROR,
            (errcode(state), errmsg_internal("%s", host_in_server_encoding(error->message))));
    pg_unreachable();
}

void host_warn(const char *message)
{
    ereport(WARNING, (errmsg_internal("%s", host_in_server_encoding(message))));
}

int64 host_now_nanos(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

const char *host_new_run_id(Arena *arena)
{
    unsigned char uuid[16];
    if (!pg_strong_random(uuid, sizeof uuid))
        elog(ERROR, "could not generate a random run id");
    char *text = ARENA_NEW(arena, char, UUID_TEXT_LENGTH + 1);
    digits_versioned_uuid(text, uuid, 4);
    return text;
}
