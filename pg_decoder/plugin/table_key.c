#include "table_key.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_index.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "host.h"

typedef struct IndexColumns {
    AttrNumber numbers[INDEX_MAX_KEYS];
    size_t count;
} IndexColumns;

/* Of the unique indexes that get a name here, the first by that name is chosen. */
typedef const char *IndexRanking(Form_pg_index index);

static const char *as_key(Form_pg_index index)
{
    return index->indisprimary ? "" : get_rel_name(index->indexrelid);
}

static const char *as_default_identity(Form_pg_index index)
{
    return index->indisprimary && index->indimmediate ? "" : NULL;
}

static const char *as_chosen_identity(Form_pg_index index)
{
    return index->indisreplident ? "" : NULL;
}

static bool has_expression(Form_pg_index index)
{
    for (int i = 0; i < index->indnkeyatts; i++)
        if (index->indkey.values[i] == InvalidAttrNumber)
            return true;
    return false;
}

static IndexColumns find_index(Oid table, IndexRanking *rank)
{
    IndexColumns best = {0};
    const char *best_name = NULL;
    ScanKeyData filter;
    ScanKeyInit(&filter, Anum_pg_index_indrelid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(table));
    Relation catalog = table_open(IndexRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, IndexIndrelidIndexId, true, NULL, 1, &filter);
    for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));) {
        Form_pg_index index = (Form_pg_index)GETSTRUCT(tuple);
        const char *name =
            index->indisunique && index->indisvalid && !has_expression(index) ? rank(index) : NULL;
        if (name && (!best_name || strcmp(name, best_name) < 0)) {
            best_name = name;
            best.count = (size_t)index->indnkeyatts;
            memcpy(best.numbers, index->indkey.values, best.count * sizeof(AttrNumber));
        }
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return best;
}

/* By name, since a partition numbers its columns its own way. `column_count` if there is none. */
static size_t find_column(const Table *table, Oid oid, AttrNumber number, Arena *arena)
{
    const char *stored = get_attname(oid, number, true);
    const char *name = stored ? host_name(stored, arena) : "";
    size_t column = 0;
    while (column < table->column_count && strcmp(table->columns[column].name, name) != 0)
        column++;
    return column;
}

void table_key_describe(Oid oid, Table *table, Arena *arena)
{
    IndexColumns index = find_index(oid, as_key);
    size_t *key = ARENA_NEW(arena, size_t, index.count);
    for (size_t i = 0; i < index.count; i++)
        if ((key[i] = find_column(table, oid, index.numbers[i], arena)) == table->column_count)
            return;
    table->key = key;
    table->key_count = index.count;
}

bool table_key_is_logged(Form_pg_class relation, const Table *table, Arena *arena)
{
    char kind = relation->relreplident;
    if (kind == REPLICA_IDENTITY_FULL || kind == REPLICA_IDENTITY_NOTHING || table->key_count == 0)
        return kind == REPLICA_IDENTITY_FULL || table->key_count == 0;
    IndexColumns identity = find_index(
        relation->oid, kind == REPLICA_IDENTITY_INDEX ? as_chosen_identity : as_default_identity);
    bool *is_logged = ARENA_NEW(arena, bool, table->column_count + 1);
    for (size_t i = 0; i < identity.count; i++)
        is_logged[find_column(table, relation->oid, identity.numbers[i], arena)] = true;
    for (size_t i = 0; i < table->key_count; i++)
        if (!is_logged[table->key[i]])
            return false;
    return true;
}
