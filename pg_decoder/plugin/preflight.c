#include "postgres.h"

#include "preflight.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "host.h"
#include "source_table.h"
#include "table_key.h"

static void check_table(const Options *options, Form_pg_class relation, Error *error)
{
    Arena arena = {.allocator = host_allocator(CurrentMemoryContext)};
    Table table;
    if (!source_table_is_captured(options, relation, &table, &arena) ||
        table_key_find(relation->oid, relation->relreplident).is_logged)
        return;
    if (error->kind == ERROR_NONE)
        error_set(error, ERROR_PERMANENT,
                  "The replica identity of some tables does not cover their key, so the log would "
                  "not say which row an update or a delete changed. Leave them out with "
                  "table.exclude.list, or run:");
    error_add(error, ERROR_PERMANENT, "  ALTER TABLE %s REPLICA IDENTITY FULL;",
              quote_qualified_identifier(table.schema, table.name));
}

void preflight_check_tables(const Options *options)
{
    if (options->processing_failure_mode != FAILURE_FAIL ||
        (options_skip(options, OPERATION_UPDATE) && options_skip(options, OPERATION_DELETE)))
        return;
    Error error = {0};
    MemoryContext per_table =
        AllocSetContextCreate(CurrentMemoryContext, "rowcast check", ALLOCSET_DEFAULT_SIZES);
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
    for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));) {
        MemoryContext outer = MemoryContextSwitchTo(per_table);
        check_table(options, (Form_pg_class)GETSTRUCT(tuple), &error);
        MemoryContextSwitchTo(outer);
        MemoryContextReset(per_table);
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    MemoryContextDelete(per_table);
    if (error.kind != ERROR_NONE)
        host_raise(&error);
}
