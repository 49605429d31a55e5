/* An invalidation can arrive in any catalog access, even while an entry is being built or used. So
 * the callbacks only mark entries, and the next lookup frees them. */
#include "table_cache.h"

#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "compat.h"
#include "host.h"
#include "table_key.h"

struct TableCache {
    MemoryContext context;
    MemoryContextCallback on_delete;
    Encoder *encoder;
    const char *database;
    HTAB *tables;
    CachedTable *last_used;
    slist_head stale;
    bool uses_publication;
    bool uses_roots;
};

/* Callbacks cannot be unregistered, so they find the cache here, if there still is one. */
static TableCache *current;

static void mark_stale(CachedTable *entry)
{
    if (!entry || entry->is_stale)
        return;
    entry->is_stale = true;
    slist_push_head(&current->stale, &entry->stale_link);
}

static bool depends_on(const CachedTable *entry, int catalog, uint32 hash)
{
    if (hash == 0)
        return true;
    if (catalog == NAMESPACEOID)
        return hash == entry->schema_hashes[0] || hash == entry->schema_hashes[1];
    if (catalog == ENUMOID)
        return entry->source.user_types != NIL;
    if (catalog != TYPEOID)
        return current->uses_publication;
    for (int i = 0; i < entry->type_hash_count; i++)
        if (entry->type_hashes[i] == hash)
            return true;
    return false;
}

/* A hash of 0 stands for everything. */
static void on_catalog_change(Datum unused, int catalog, uint32 hash)
{
    if (!current)
        return;
    HASH_SEQ_STATUS all;
    hash_seq_init(&all, current->tables);
    for (CachedTable *entry; (entry = hash_seq_search(&all));)
        if (depends_on(entry, catalog, hash))
            mark_stale(entry);
}

static void on_relation_change(Datum unused, Oid oid)
{
    if (!OidIsValid(oid))
        on_catalog_change(unused, 0, 0);
    if (!OidIsValid(oid) || !current)
        return;
    mark_stale(hash_search(current->tables, &oid, HASH_FIND, NULL));
    if (!current->uses_roots)
        return;
    HASH_SEQ_STATUS all;
    hash_seq_init(&all, current->tables);
    for (CachedTable *entry; (entry = hash_seq_search(&all));)
        if (entry->capture.described == oid)
            mark_stale(entry);
}

static void on_delete(void *cache)
{
    if (current == cache)
        current = NULL;
}

TableCache *table_cache_new(MemoryContext context, Encoder *encoder, const char *database)
{
    static bool registered;
    if (!registered) {
        /* A new label, a renamed schema and a changed domain leave the relation's own entry alone.
         */
        CacheRegisterRelcacheCallback(on_relation_change, 0);
        static const int caches[] = {NAMESPACEOID, TYPEOID, ENUMOID, PUBLICATION_CACHES};
        for (size_t i = 0; i < COUNT_OF(caches); i++)
            CacheRegisterSyscacheCallback(caches[i], on_catalog_change, 0);
        registered = true;
    }
    TableCache *cache = MemoryContextAllocZero(context, sizeof *cache);
    HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(CachedTable), .hcxt = context};
    cache->context = context;
    cache->encoder = encoder;
    cache->database = database;
    const Options *options = encoder->planner.options;
    cache->uses_publication = options_is_given(options, &options->database.publication_name);
    cache->tables =
        hash_create("rowcast tables", 128, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    cache->on_delete = (MemoryContextCallback){.func = on_delete, .arg = cache};
    MemoryContextRegisterResetCallback(context, &cache->on_delete);
    current = cache;
    return cache;
}

static void free_stale(TableCache *cache)
{
    while (!slist_is_empty(&cache->stale)) {
        CachedTable *entry =
            slist_container(CachedTable, stale_link, slist_pop_head_node(&cache->stale));
        if (entry->plan)
            encoder_forget_plan(cache->encoder, entry->plan);
        MemoryContextDelete(entry->context);
        hash_search(cache->tables, &entry->oid, HASH_REMOVE, NULL);
        cache->last_used = NULL;
    }
}

static void plan_table(TableCache *cache, CachedTable *entry, Relation relation)
{
    SourceTable *source = &entry->source;
    source->table.database = cache->database;
    source_table_describe(source, cache->encoder->planner.options, &entry->capture, relation,
                          &entry->arena);

    int type_count = list_length(source->user_types);
    entry->type_hashes = ARENA_NEW(&entry->arena, uint32, (size_t)type_count);
    for (int i = 0; i < type_count; i++)
        entry->type_hashes[i] =
            GetSysCacheHashValue1(TYPEOID, ObjectIdGetDatum(list_nth_oid(source->user_types, i)));
    entry->type_hash_count = type_count;

    Error error;
    entry->plan = plan_new(&entry->arena, &cache->encoder->planner, &source->table, &error);
    if (!entry->plan)
        host_raise(&error);
    entry->key_is_logged =
        table_key_is_logged(relation->rd_rel, entry->plan->layout.table, &entry->arena);
    entry->before = ARENA_NEW(&entry->arena, Cell, source->table.column_count);
    entry->after = ARENA_NEW(&entry->arena, Cell, source->table.column_count);
}

static uint32 schema_hash(Oid table)
{
    return GetSysCacheHashValue1(NAMESPACEOID, ObjectIdGetDatum(get_rel_namespace(table)));
}

static void build(TableCache *cache, CachedTable *entry, Relation relation)
{
    *entry = (CachedTable){.oid = RelationGetRelid(relation)};
    entry->context = AllocSetContextCreate(cache->context, "rowcast table", ALLOCSET_SMALL_SIZES);
    entry->arena.allocator = host_allocator(entry->context);

    MemoryContext outer = MemoryContextSwitchTo(entry->context);
    entry->capture =
        capture_decide(cache->encoder->planner.options, relation->rd_rel, &entry->arena);
    Oid root = entry->capture.described;
    cache->uses_roots = cache->uses_roots || (OidIsValid(root) && root != entry->oid &&
                                              root != relation->rd_rel->relrewrite);
    entry->schema_hashes[0] = schema_hash(entry->oid);
    entry->schema_hashes[1] = schema_hash(root);
    if (entry->capture.is_captured)
        plan_table(cache, entry, relation);
    MemoryContextSwitchTo(outer);
}

CachedTable *table_cache_get(TableCache *cache, Relation relation)
{
    Oid oid = RelationGetRelid(relation);
    free_stale(cache);
    if (cache->last_used && cache->last_used->oid == oid)
        return cache->last_used;
    bool found;
    CachedTable *entry = hash_search(cache->tables, &oid, HASH_ENTER, &found);
    if (!found)
        build(cache, entry, relation);
    cache->last_used = entry;
    return entry;
}
