/* The plan of each table that a change has touched, rebuilt when the catalog changes. */
#pragma once

#include "postgres.h"

#include "lib/ilist.h"

#include "core/encoder.h"
#include "source_table.h"

typedef struct CachedTable {
    Oid oid; /* the hash key */
    bool is_stale;
    slist_node stale_link;
    uint32 schema_hashes[2]; /* of its own and its root's, since the catalog caches report changes
                                by hash */
    uint32 *type_hashes;
    int type_hash_count;
    MemoryContext context;
    Arena arena;

    Capture capture;
    bool key_is_logged;
    TablePlan *plan; /* NULL if the table is not captured */
    SourceTable source;
    Cell *before;
    Cell *after;
} CachedTable;

typedef struct TableCache TableCache;

/* It lives as long as `context`. */
TableCache *table_cache_new(MemoryContext context, Encoder *encoder, const char *database);

/* The entry is good until the next call. */
CachedTable *table_cache_get(TableCache *cache, Relation relation);
