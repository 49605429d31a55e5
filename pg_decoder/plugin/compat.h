/* The differences between the server versions that the plugin builds against. */
#pragma once

#include "postgres.h"

#include "catalog/pg_attribute.h"
#include "catalog/pg_type.h"
#include "replication/logical.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#if PG_VERSION_NUM < 140000
#error "Rowcast needs PostgreSQL 14 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM >= 170000
#define CHANGE_TUPLE(field) (field)
#define INTERVAL_IS_INFINITE(interval) INTERVAL_NOT_FINITE(interval)
#else
#define CHANGE_TUPLE(field) ((field) ? &(field)->tuple : NULL)
#define INTERVAL_IS_INFINITE(interval) false
#endif

#if PG_VERSION_NUM >= 150000
#include "access/xlogrecovery.h"
#define AND_AT_COMMIT , DELAY_CHKPT_START
#define COMMIT_TIME(txn) ((txn)->xact_time.commit_time)
#define END_OF_RECORD_IN_REPLAY() GetCurrentReplayRecPtr(NULL)
#define RECORD_HEADER(reader) (&(reader)->record->header)
#define UPDATE_PROGRESS(ctx, skipped) OutputPluginUpdateProgress(ctx, skipped)
#else
#define AND_AT_COMMIT
#define COMMIT_TIME(txn) ((txn)->commit_time)
#define END_OF_RECORD_IN_REPLAY() GetXLogReplayRecPtr(NULL)
#define RECORD_HEADER(reader) ((reader)->decoded_record)
#define UPDATE_PROGRESS(ctx, skipped) OutputPluginUpdateProgress(ctx)
#endif

static inline bool publication_has_schema(Oid publication, Oid schema)
{
#if PG_VERSION_NUM >= 150000
    return SearchSysCacheExists2(PUBLICATIONNAMESPACEMAP, ObjectIdGetDatum(schema),
                                 ObjectIdGetDatum(publication));
#else
    return false;
#endif
}

#if PG_VERSION_NUM >= 150000
#define PUBLICATION_CACHES PUBLICATIONOID, PUBLICATIONRELMAP, PUBLICATIONNAMESPACEMAP
#else
#define PUBLICATION_CACHES PUBLICATIONOID, PUBLICATIONRELMAP
#endif

#if PG_VERSION_NUM >= 180000
#include "rewrite/rewriteHandler.h"
#define WITH_VIRTUAL_COLUMNS(expression, relation) \
    expand_generated_columns_in_expr(expression, relation, 1)
#else
#define WITH_VIRTUAL_COLUMNS(expression, relation) (expression)
#endif

/* A virtual generated column is not stored, so it would read as NULL. */
static inline bool attribute_is_stored(Form_pg_attribute attribute)
{
#if PG_VERSION_NUM >= 180000
    if (attribute->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL)
        return false;
#endif
    return !attribute->attisdropped;
}

/* Under a NOT NULL constraint that is NOT VALID, older rows may still hold NULL. */
static inline bool attribute_is_never_null(TupleDesc descriptor, int index)
{
#if PG_VERSION_NUM >= 180000
    return TupleDescCompactAttr(descriptor, index)->attnullability == ATTNULLABLE_VALID;
#else
    return TupleDescAttr(descriptor, index)->attnotnull;
#endif
}
