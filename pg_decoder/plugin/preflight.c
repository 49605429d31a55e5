#include "postgres.h"

#include "preflight.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "capture.h"
#include "compat.h"
#include "core/column_rules.h"
#include "core/survey.h"
#include "host.h"
#include "source_block.h"
#include "source_table.h"
#include "table_key.h"

/* Only the names of the columns, and the key. */
static Table outline(const Options *options, const Capture *capture, Arena *arena)
{
    Table table = {.schema = capture->schema, .name = capture->name};
    Column *columns = NULL;
    CatCList *all = SearchSysCacheList1(ATTNUM, ObjectIdGetDatum(capture->described));
    for (int i = 0; i < all->n_members; i++) {
        Form_pg_attribute attribute = (Form_pg_attribute)GETSTRUCT(&all->members[i]->tuple);
        if (attribute->attnum > 0 && attribute_is_stored(attribute) &&
            capture_has_column(capture, attribute->attnum))
            ARENA_PUSH(arena, columns, table.column_count)->name =
                host_name(NameStr(attribute->attname), arena);
    }
    ReleaseSysCacheList(all);
    table.columns = columns;
    table_key_describe(capture->described, &table, arena);
    Error error;
    if (!column_rules_choose_key(arena, options, &table, &error))
        host_raise(&error);
    return table;
}

static void check_table(const Options *options, Form_pg_class relation, Error *error)
{
    if (relation->relkind != RELKIND_RELATION)
        return;
    Arena arena = {.allocator = host_allocator(CurrentMemoryContext)};
    Capture capture = capture_decide(options, relation, &arena);
    unsigned sent = capture.is_captured ? capture.published & ~options->skipped_operations : 0;
    if (!(sent & (1U << OPERATION_UPDATE | 1U << OPERATION_DELETE)))
        return;
    Table table = outline(options, &capture, &arena);
    if (table_key_is_logged(relation, &table, &arena))
        return;
    if (error->kind == ERROR_NONE)
        error_set(error, ERROR_PERMANENT,
                  "The replica identity of some tables does not cover their key, so the log would "
                  "not say which row an update or a delete changed. Leave them out with "
                  "table.exclude.list, or run:");
    error_add(
        error, ERROR_PERMANENT, "  ALTER TABLE %s REPLICA IDENTITY FULL;",
        quote_qualified_identifier(host_name(get_namespace_name(relation->relnamespace), &arena),
                                   host_name(NameStr(relation->relname), &arena)));
}

static void survey_relation(const Options *options, Form_pg_class listed, Error *error)
{
    Arena arena = {.allocator = host_allocator(CurrentMemoryContext)};
    Capture capture = listed->relkind == RELKIND_RELATION ? capture_decide(options, listed, &arena)
                                                          : (Capture){0};
    Relation relation =
        capture.is_captured ? try_relation_open(listed->oid, AccessShareLock) : NULL;
    if (!relation)
        return;
    SourceTable source = {.table.database = host_name(get_database_name(MyDatabaseId), &arena)};
    source_table_describe(&source, options, &capture, relation, &arena);
    relation_close(relation, AccessShareLock);

    Survey survey = {.arena = &arena};
    Planner planner = planner_new(options, &POSTGRESQL_CONNECTOR, "");
    Error misfit;
    TablePlan *plan = plan_new(&arena, &planner, &source.table, &misfit);
    if (plan)
        survey_table(&survey, plan);
    else
        survey_add(&survey, FINDING_MISFIT, misfit.message);
    for (size_t i = 0; i < survey.count; i++)
        ereport(INFO, (errmsg_internal("%s", host_in_server_encoding(survey.findings[i]))));
}

static void visit_tables(const Options *options,
                         void (*visit)(const Options *, Form_pg_class, Error *))
{
    Error error = {0};
    MemoryContext per_table =
        AllocSetContextCreate(CurrentMemoryContext, "rowcast check", ALLOCSET_DEFAULT_SIZES);
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
    for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));) {
        MemoryContext outer = MemoryContextSwitchTo(per_table);
        visit(options, (Form_pg_class)GETSTRUCT(tuple), &error);
        MemoryContextSwitchTo(outer);
        MemoryContextReset(per_table);
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    MemoryContextDelete(per_table);
    if (error.kind != ERROR_NONE)
        host_raise(&error);
}

void preflight_check_tables(const Options *options)
{
    if (options->processing_failure_mode == FAILURE_FAIL)
        visit_tables(options, check_table);
}

void preflight_survey_tables(const Options *options)
{
    visit_tables(options, survey_relation);
}
