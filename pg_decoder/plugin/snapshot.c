/* The SQL functions that list tables and read their rows. */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "commands/dbcommands.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/pg_lsn.h"

#include "../relay_protocol.h"
#include "compat.h"
#include "core/avro_binary.h"
#include "core/part_writer.h"
#include "display.h"
#include "extension.h"
#include "host.h"
#include "snapshot_query.h"
#include "source_block.h"

PG_FUNCTION_INFO_V1(rowcast_tables);
PG_FUNCTION_INFO_V1(rowcast_hold);
PG_FUNCTION_INFO_V1(rowcast_rows);
PG_FUNCTION_INFO_V1(rowcast_chunk);

enum { ROWS_PER_FETCH = 256 };

static List *list_captured(const Options *options, TupleDesc result)
{
    List *rows = NIL;
    Arena arena = {.allocator = host_allocator(CurrentMemoryContext)};
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
    for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan)); arena_reset(&arena)) {
        Form_pg_class relation = (Form_pg_class)GETSTRUCT(tuple);
        Capture capture = relation->relkind == RELKIND_RELATION
                              ? capture_decide(options, relation, &arena)
                              : (Capture){0};
        if (!capture.is_captured)
            continue;
        Datum values[] = {ObjectIdGetDatum(relation->oid),
                          CStringGetTextDatum(host_in_server_encoding(capture.schema)),
                          CStringGetTextDatum(host_in_server_encoding(capture.name))};
        rows = lappend(rows, heap_form_tuple(result, values, (bool[COUNT_OF(values)]){0}));
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return rows;
}

Datum rowcast_tables(PG_FUNCTION_ARGS)
{
    if (SRF_IS_FIRSTCALL()) {
        FuncCallContext *first = SRF_FIRSTCALL_INIT();
        MemoryContext outer = MemoryContextSwitchTo(first->multi_call_memory_ctx);
        Arena arena = {.allocator = host_allocator(CurrentMemoryContext)};
        TupleDesc result;
        get_call_result_type(fcinfo, NULL, &result);
        first->user_fctx = list_captured(extension_parse_config(PG_GETARG_TEXT_PP(0), &arena),
                                         BlessTupleDesc(result));
        MemoryContextSwitchTo(outer);
    }
    FuncCallContext *calls = SRF_PERCALL_SETUP();
    if (calls->call_cntr == (uint64)list_length(calls->user_fctx))
        SRF_RETURN_DONE(calls);
    HeapTuple row = list_nth(calls->user_fctx, (int)calls->call_cntr);
    SRF_RETURN_NEXT(calls, HeapTupleGetDatum(row));
}

Datum rowcast_hold(PG_FUNCTION_ARGS)
{
    extension_require_replication();
    Relation relation = extension_open_readable(PG_GETARG_OID(0));
    if (!relation)
        PG_RETURN_NULL();
    int64 blocks = RelationGetNumberOfBlocks(relation);
    relation_close(relation, NoLock);
    PG_RETURN_INT64(blocks);
}

typedef struct PartScan {
    Arena arena;
    Encoder encoder;
    SourceTable source;
    SourceBlock block;
    PartWriter writer;
    bool *wanted;
    Cell *cells;
    const char *cursor;
    TupleDesc descriptor;

    /* The rows that are fetched. The newest waits for the next fetch, which shows if it is the
     * last. */
    MemoryContext rows_context;
    HeapTuple rows[ROWS_PER_FETCH + 1];
    int row_count;
    int next_row;
    bool is_exhausted;

    MemoryContext row_context;
    Arena row_arena;
} PartScan;

static void open_cursor(PartScan *scan, const char *query)
{
    MemoryContext own = CurrentMemoryContext;
    SPI_connect();
    Portal portal =
        SPI_cursor_open_with_args(NULL, query, 0, NULL, NULL, NULL, true, CURSOR_OPT_NO_SCROLL);
    SPI_finish();
    MemoryContextSwitchTo(own);
    scan->cursor = pstrdup(portal->name);
    scan->descriptor = CreateTupleDescCopy(portal->tupDesc);
}

/* False if the table is not captured. */
static bool plan_scan(PartScan *scan, Relation relation, PartRequest request)
{
    const Options *options = scan->encoder.planner.options;
    Capture capture = capture_decide(options, relation->rd_rel, &scan->arena);
    if (!capture.is_captured)
        return false;
    SourceTable *source = &scan->source;
    source->table.database = host_name(get_database_name(MyDatabaseId), &scan->arena);
    source_table_describe(source, options, &capture, relation, &scan->arena);
    Error error;
    TablePlan *plan = plan_new(&scan->arena, &scan->encoder.planner, &source->table, &error);
    if (!plan)
        host_raise(&error);
    source->table = *plan->layout.table;
    size_t count = source->table.column_count;
    scan->writer = (PartWriter){&scan->encoder, plan, .message.allocator = scan->arena.allocator,
                                .is_incremental = request.condition != NULL};
    scan->wanted = (bool *)arena_copy(&scan->arena, plan->column_is_read, count * sizeof(bool));
    scan->cells = ARENA_NEW(&scan->arena, Cell, count);
    open_cursor(scan, snapshot_query_text(source, scan->wanted, &capture, relation, request));
    snapshot_query_bind(source, scan->wanted, scan->cells, relation, scan->descriptor);
    return true;
}

static PartScan *begin_scan(FunctionCallInfo fcinfo, bool is_chunk)
{
    if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(2))
        ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                        errmsg("the config, the table and the position must be given")));
    PartScan *scan = palloc0(sizeof *scan);
    Allocator allocator = scan->arena.allocator = scan->row_arena.allocator =
        host_allocator(CurrentMemoryContext);
    scan->rows_context =
        AllocSetContextCreate(CurrentMemoryContext, "rowcast rows", ALLOCSET_DEFAULT_SIZES);
    scan->row_context =
        AllocSetContextCreate(CurrentMemoryContext, "rowcast row", ALLOCSET_DEFAULT_SIZES);
    const Options *options = extension_parse_config(PG_GETARG_TEXT_PP(0), &scan->arena);
    encoder_init(&scan->encoder, allocator,
                 planner_new(options, &POSTGRESQL_CONNECTOR, host_new_run_id(&scan->arena)), false,
                 host_warn);
    source_block_of_snapshot(&scan->block, is_chunk ? InvalidXLogRecPtr : PG_GETARG_LSN(2));
    display_forget_settings();
    display_pin_settings();

    PartRequest request =
        is_chunk
            ? (PartRequest){-1, -1, .condition = text_to_cstring(PG_GETARG_TEXT_PP(2))}
            : (PartRequest){PG_ARGISNULL(3) ? -1 : PG_GETARG_INT64(3),
                            PG_ARGISNULL(4) ? -1 : PG_GETARG_INT64(4),
                            PG_ARGISNULL(5) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(5)), NULL};
    Relation relation = extension_open_readable(PG_GETARG_OID(1));
    if (!relation)
        ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
                        errmsg("table %u does not exist", PG_GETARG_OID(1))));
    scan->is_exhausted = !plan_scan(scan, relation, request);
    if (scan->is_exhausted && is_chunk)
        ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                        errmsg("it is not captured under the name that it has now")));
    relation_close(relation, NoLock);
    return scan;
}

/* Between two calls, the session can close the cursor and give its name to another. */
static bool has_same_types(TupleDesc a, TupleDesc b)
{
    bool is_same = a && a->natts == b->natts;
    for (int i = 0; is_same && i < a->natts; i++)
        is_same = TupleDescAttr(a, i)->atttypid == TupleDescAttr(b, i)->atttypid;
    return is_same;
}

static void fetch_rows(PartScan *scan)
{
    MemoryContext outer = MemoryContextSwitchTo(scan->row_context);
    HeapTuple waiting =
        scan->next_row < scan->row_count ? heap_copytuple(scan->rows[scan->next_row]) : NULL;
    MemoryContextReset(scan->rows_context);
    SPI_connect();
    Portal portal = SPI_cursor_find(scan->cursor);
    if (!portal || !has_same_types(portal->tupDesc, scan->descriptor))
        elog(ERROR, "the cursor of a snapshot is gone");
    SPI_cursor_fetch(portal, true, ROWS_PER_FETCH);
    /* Or SPI_finish() would free the rows. */
    SPITupleTable *fetched = SPI_tuptable;
    MemoryContextSetParent(fetched->tuptabcxt, scan->rows_context);
    scan->is_exhausted = fetched->numvals < ROWS_PER_FETCH;
    if (scan->is_exhausted)
        SPI_cursor_close(portal);
    SPI_finish();

    MemoryContextSwitchTo(scan->rows_context);
    scan->next_row = scan->row_count = 0;
    if (waiting)
        scan->rows[scan->row_count++] = heap_copytuple(waiting);
    for (uint64 i = 0; i < fetched->numvals; i++)
        scan->rows[scan->row_count++] = fetched->vals[i];
    MemoryContextSwitchTo(outer);
}

static void put_row(PartScan *scan, bool is_last)
{
    CHECK_FOR_INTERRUPTS();
    MemoryContext outer = MemoryContextSwitchTo(scan->row_context);
    Reading reading = {&scan->row_arena, CHANGE_SIZE_MAX,
                       scan->encoder.planner.options->value.encoding != ENCODING_AVRO, true};
    source_table_read(&scan->source, scan->descriptor, scan->rows[scan->next_row++], false,
                      scan->wanted, scan->cells, &reading);
    Error error;
    if (!part_writer_put(&scan->writer, (Change){.after = scan->cells, .source = scan->block.cells},
                         is_last, &error))
        host_raise(&error);
    MemoryContextSwitchTo(outer);
    MemoryContextReset(scan->row_context);
    arena_reset(&scan->row_arena);
}

static PartMessage next_message(PartScan *scan)
{
    encoder_set_moment(&scan->encoder,
                       &(Moment){scan->block.cells, scan->block.commit_micros, host_now_nanos()});
    for (;;) {
        if (scan->row_count - scan->next_row < 2 && !scan->is_exhausted)
            fetch_rows(scan);
        bool is_last = scan->row_count - scan->next_row == 1;
        if (scan->next_row == scan->row_count || part_writer_is_due(&scan->writer, is_last))
            return part_writer_take(&scan->writer);
        put_row(scan, is_last);
    }
}

static Datum next_result(FunctionCallInfo fcinfo, bool is_chunk)
{
    if (SRF_IS_FIRSTCALL()) {
        FuncCallContext *first = SRF_FIRSTCALL_INIT();
        MemoryContext outer = MemoryContextSwitchTo(first->multi_call_memory_ctx);
        first->user_fctx = begin_scan(fcinfo, is_chunk);
        MemoryContextSwitchTo(outer);
    }
    FuncCallContext *calls = SRF_PERCALL_SETUP();
    PartMessage message = next_message(calls->user_fctx);
    if (!message.bytes.data)
        SRF_RETURN_DONE(calls);
    size_t size = VARHDRSZ + PART_HEADER_SIZE + message.bytes.length;
    bytea *result = palloc(size);
    SET_VARSIZE(result, size);
    *VARDATA(result) = (char)message.is_edge;
    store_little_endian(VARDATA(result) + 1, (uint64)message.row_count, PART_HEADER_SIZE - 1);
    memcpy(VARDATA(result) + PART_HEADER_SIZE, message.bytes.data, message.bytes.length);
    SRF_RETURN_NEXT(calls, PointerGetDatum(result));
}

Datum rowcast_rows(PG_FUNCTION_ARGS)
{
    return next_result(fcinfo, false);
}

Datum rowcast_chunk(PG_FUNCTION_ARGS)
{
    return next_result(fcinfo, true);
}
