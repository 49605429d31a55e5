/* rowcast.reselect(): encodes a change again, with the columns that it wants from its table. */
#include "postgres.h"

#include "access/relation.h"
#include "commands/dbcommands.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "core/reselect.h"
#include "display.h"
#include "extension.h"
#include "host.h"
#include "reselect_request.h"
#include "visibility.h"

PG_FUNCTION_INFO_V1(rowcast_reselect);

typedef struct Redoing {
    Arena arena;
    ReselectRequest request;
    Relation relation;
    Encoder encoder;
    SourceTable source;
    TablePlan *plan;
    Reading reading;
    Cell *cells[2];
    Datum *datums[2];
} Redoing;

static void refuse(const char *cause)
{
    ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", cause)));
}

static Form_pg_attribute attribute_of(const Redoing *redoing, size_t column)
{
    return TupleDescAttr(RelationGetDescr(redoing->relation), redoing->source.attributes[column]);
}

/* Columns that were added since are left out, so that the change keeps its schema. */
static void plan_table(Redoing *redoing)
{
    static const char changed[] = "DDL has changed the table since";
    const ReselectRequest *request = &redoing->request;
    const Options *options = redoing->encoder.planner.options;
    Capture capture = capture_decide(options, redoing->relation->rd_rel, &redoing->arena);
    Bitmapset *columns = NULL;
    for (size_t i = 0; capture.is_captured && i < request->column_count; i++) {
        AttrNumber number = get_attnum(capture.described, request->columns[i].name);
        columns = number > 0 ? bms_add_member(columns, number) : columns;
    }
    if (!columns)
        refuse(changed);
    capture.columns = columns;
    SourceTable *source = &redoing->source;
    source->table.database = host_name(get_database_name(MyDatabaseId), &redoing->arena);
    source_table_describe(source, options, &capture, redoing->relation, &redoing->arena);
    bool is_same = source->table.column_count == request->column_count;
    for (size_t i = 0; is_same && i < request->column_count; i++) {
        Form_pg_attribute attribute = attribute_of(redoing, i);
        is_same = strcmp(NameStr(attribute->attname), request->columns[i].name) == 0 &&
                  attribute->atttypid == request->columns[i].type &&
                  attribute->atttypmod == request->columns[i].modifier;
    }
    Error error;
    if (is_same && !(redoing->plan = plan_new(&redoing->arena, &redoing->encoder.planner,
                                              &source->table, &error)))
        host_raise(&error);
    if (!is_same || !redoing->plan->reselection)
        refuse(changed);
}

static void read_row(Redoing *redoing, RowId row)
{
    size_t count = redoing->request.column_count;
    Cell *cells = redoing->cells[row] = ARENA_NEW(&redoing->arena, Cell, count);
    redoing->datums[row] = ARENA_NEW(&redoing->arena, Datum, count);
    for (size_t i = 0; i < count; i++) {
        const RequestedColumn *column = &redoing->request.columns[i];
        cells[i].state = column->states[row];
        if (!column->texts[row])
            continue;
        Oid function;
        Oid parameter;
        getTypeInputInfo(getBaseType(column->type), &function, &parameter);
        Datum datum = redoing->datums[row][i] =
            OidInputFunctionCall(function, (char *)column->texts[row], parameter, -1);
        datum_read(&redoing->source.readers[i], datum, &cells[i], &redoing->reading);
    }
}

/* Leaves the rows in SPI_tuptable. The operators are the types' own, whatever the search path. */
static void select_row(const Redoing *redoing)
{
    const Reselection *reselection = redoing->plan->reselection;
    Relation relation = redoing->relation;
    StringInfoData query;
    initStringInfo(&query);
    appendStringInfoString(&query, "SELECT true");
    for (size_t i = 0; i < redoing->request.column_count; i++)
        if (reselect_wants_cell(redoing->plan, redoing->cells[ROW_AFTER], i))
            appendStringInfo(&query, ", %s", quote_identifier(redoing->request.columns[i].name));
    appendStringInfo(&query, " FROM ONLY %s WHERE true",
                     quote_qualified_identifier(get_namespace_name(RelationGetNamespace(relation)),
                                                RelationGetRelationName(relation)));
    Oid *types = palloc(reselection->key_count * sizeof(Oid));
    Datum *values = palloc(reselection->key_count * sizeof(Datum));
    for (size_t i = 0; i < reselection->key_count; i++) {
        const RequestedColumn *column = &redoing->request.columns[reselection->key[i]];
        RowId row = column->states[ROW_AFTER] == CELL_UNAVAILABLE ? ROW_BEFORE : ROW_AFTER;
        types[i] = getBaseType(column->type);
        values[i] = redoing->datums[row][reselection->key[i]];
        Oid equals = lookup_type_cache(types[i], TYPECACHE_EQ_OPR)->eq_opr;
        if (!column->texts[row] || !OidIsValid(equals))
            refuse("its key cannot be looked for");
        appendStringInfoString(&query, " AND ");
        generate_operator_clause(&query, quote_identifier(column->name), column->type, equals,
                                 psprintf("$%d", (int)i + 1), types[i]);
    }
    visibility_await((TransactionId)redoing->request.source[SOURCE_XID].integer);
    if (SPI_execute_with_args(query.data, (int)reselection->key_count, types, values, NULL, false,
                              2) != SPI_OK_SELECT ||
        SPI_processed > 1)
        refuse("more than one row has its key");
}

static void take_selected(Redoing *redoing)
{
    Cell *cells = redoing->cells[ROW_AFTER];
    int number = 1;
    for (size_t i = 0; i < redoing->request.column_count; i++) {
        if (!reselect_wants_cell(redoing->plan, cells, i))
            continue;
        bool is_null;
        Datum datum =
            SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, ++number, &is_null);
        if (SPI_gettypeid(SPI_tuptable->tupdesc, number) != redoing->request.columns[i].type)
            refuse("another table has taken its name");
        cells[i].state = CELL_NULL;
        if (!is_null)
            datum_read(&redoing->source.readers[i], datum, &cells[i], &redoing->reading);
    }
}

static bytea *encode(Redoing *redoing, const Change *change)
{
    const ReselectRequest *request = &redoing->request;
    Encoder *encoder = &redoing->encoder;
    encoder_set_moment(encoder,
                       &(Moment){request->source, request->commit_micros, host_now_nanos()});
    tally_resume(&encoder->tally, redoing->plan->tally_name, request->event_count,
                 request->table_event_count);
    ByteBuffer message = {.allocator = redoing->arena.allocator};
    message_begin(&message);
    Error error;
    if (!encoder_put_change(encoder, redoing->plan, change, &message, &error))
        host_raise(&error);
    message_end(&message);
    bytea *result = SPI_palloc(VARHDRSZ + message.length);
    SET_VARSIZE(result, VARHDRSZ + message.length);
    memcpy(VARDATA(result), message.data, message.length);
    return result;
}

static bytea *redo(Redoing *redoing)
{
    plan_table(redoing);
    read_row(redoing, ROW_BEFORE);
    read_row(redoing, ROW_AFTER);
    const ReselectRequest *request = &redoing->request;
    Change change = {request->operation, redoing->cells[ROW_BEFORE], redoing->cells[ROW_AFTER],
                     request->source, request->transaction};
    change_recover_unavailable(redoing->plan, &change);
    change.before = request->has_before ? change.before : NULL;
    select_row(redoing);
    if (SPI_processed == 0)
        return NULL;
    take_selected(redoing);
    return encode(redoing, &change);
}

Datum rowcast_reselect(PG_FUNCTION_ARGS)
{
    Redoing *redoing = palloc0(sizeof *redoing);
    Allocator allocator = redoing->arena.allocator = host_allocator(CurrentMemoryContext);
    const Options *options = extension_parse_config(PG_GETARG_TEXT_PP(0), &redoing->arena);
    bytea *request = PG_GETARG_BYTEA_PP(1);
    redoing->request = reselect_request_parse(
        (Bytes){VARDATA_ANY(request), VARSIZE_ANY_EXHDR(request)}, &redoing->arena);
    redoing->relation = extension_open_readable(redoing->request.table);
    if (!redoing->relation)
        PG_RETURN_NULL();
    encoder_init(&redoing->encoder, allocator,
                 planner_new(options, &POSTGRESQL_CONNECTOR, redoing->request.run_id), false,
                 host_warn);
    redoing->reading =
        (Reading){&redoing->arena, CHANGE_SIZE_MAX, options->value.encoding != ENCODING_AVRO, true};
    display_forget_settings();
    display_pin_settings();
    SPI_connect();
    bytea *records = redo(redoing);
    SPI_finish();
    relation_close(redoing->relation, NoLock);
    if (!records)
        PG_RETURN_NULL();
    PG_RETURN_BYTEA_P(records);
}
