#include "table_key.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_index.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

static bool has_column(const TableKey *key, AttrNumber column)
{
    for (int i = 0; i < key->count; i++)
        if (key->columns[i] == column)
            return true;
    return false;
}

static TableKey columns_of(Form_pg_index index)
{
    TableKey key = {.count = index->indnkeyatts};
    memcpy(key.columns, index->indkey.values, (size_t)key.count * sizeof(AttrNumber));
    return key;
}

static bool is_identity(Form_pg_index index, char replica_identity)
{
    if (replica_identity == REPLICA_IDENTITY_DEFAULT)
        return index->indisprimary && index->indimmediate;
    return replica_identity == REPLICA_IDENTITY_INDEX && index->indisreplident;
}

TableKey table_key_find(Oid table, char replica_identity)
{
    TableKey key = {0};
    TableKey identity = {0};
    const char *best_name = NULL;

    ScanKeyData filter;
    ScanKeyInit(&filter, Anum_pg_index_indrelid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(table));
    Relation catalog = table_open(IndexRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, IndexIndrelidIndexId, true, NULL, 1, &filter);
    for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));) {
        Form_pg_index index = (Form_pg_index)GETSTRUCT(tuple);
        TableKey columns = columns_of(index);
        if (!index->indisunique || !index->indisvalid || has_column(&columns, InvalidAttrNumber))
            continue;
        if (is_identity(index, replica_identity))
            identity = columns;
        const char *name = index->indisprimary ? "" : get_rel_name(index->indexrelid);
        if (name && (!best_name || strcmp(name, best_name) < 0)) {
            best_name = name;
            key = columns;
        }
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);

    key.is_logged = true;
    for (int i = 0; i < key.count && replica_identity != REPLICA_IDENTITY_FULL; i++)
        key.is_logged = key.is_logged && has_column(&identity, key.columns[i]);
    return key;
}
