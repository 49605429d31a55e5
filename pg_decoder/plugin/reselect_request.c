#include "reselect_request.h"

#include "access/htup_details.h"
#include "mb/pg_wchar.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "core/avro_binary.h"
#include "core/utf8.h"
#include "display.h"

/* A value's text may be several times its size, and must stay far below the server's limit. */
enum { VALUES_SIZE_MAX = 32 * 1024 * 1024 };

static bool is_text(SourceCell cell)
{
    return cell == SOURCE_SEQUENCE || cell == SOURCE_ORIGIN;
}

static void put_text(ByteBuffer *out, const char *text)
{
    avro_put_bytes(out, bytes_of_text(text));
}

static void put_place(ByteBuffer *out, Session *session, const TablePlan *plan,
                      const Change *change, int64_t event_count)
{
    put_text(out, session->encoder.planner.run_id);
    avro_put_long(out, session->source.commit_micros);
    for (SourceCell i = 0; i < SOURCE_CELL_COUNT; i++) {
        const Cell *cell = &change->source[i];
        avro_put_long(out, cell->state == CELL_VALUE);
        if (cell->state == CELL_VALUE && is_text(i))
            avro_put_bytes(out, cell->bytes);
        else if (cell->state == CELL_VALUE)
            avro_put_long(out, cell->integer);
    }
    const Tally *tally = &session->encoder.tally;
    avro_put_bytes(out, change->transaction.data ? change->transaction : bytes_of_text(""));
    avro_put_long(out, event_count);
    avro_put_long(out, change->transaction.data
                           ? tally_count(tally, plan->tally_name) - (tally->total - event_count)
                           : 0);
}

static void put_value(ByteBuffer *out, HeapTuple tuple, TupleDesc descriptor, int index,
                      CellState null_state)
{
    bool is_null = true;
    Datum datum = tuple ? heap_getattr(tuple, index + 1, descriptor, &is_null) : 0;
    Form_pg_attribute attribute = TupleDescAttr(descriptor, index);
    CellState state = is_null ? null_state
                      : attribute->attlen == -1 && VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(datum))
                          ? CELL_UNAVAILABLE
                          : CELL_VALUE;
    avro_put_long(out, state);
    if (state != CELL_VALUE)
        return;
    Oid function;
    bool is_varlena;
    getTypeOutputInfo(attribute->atttypid, &function, &is_varlena);
    put_text(out, OidOutputFunctionCall(function, datum));
}

static void put_columns(ByteBuffer *out, const CachedTable *table, TupleDesc descriptor,
                        const HeapTuple rows[2])
{
    const SourceTable *source = &table->source;
    display_pin_settings();
    avro_put_long(out, (int64_t)source->table.column_count);
    for (size_t i = 0; i < source->table.column_count; i++) {
        Form_pg_attribute attribute = TupleDescAttr(descriptor, source->attributes[i]);
        put_text(out, NameStr(attribute->attname));
        avro_put_long(out, attribute->atttypid);
        avro_put_long(out, attribute->atttypmod);
        for (RowId row = ROW_BEFORE; row <= ROW_AFTER; row++)
            put_value(out, table->plan->column_is_read[i] ? rows[row] : NULL, descriptor,
                      source->attributes[i],
                      row == ROW_BEFORE && !source->logs_whole_old_row ? CELL_OMITTED : CELL_NULL);
    }
}

void reselect_request_put(Session *session, CachedTable *table, const LoggedRows *logged,
                          const Change *change, ReselectMark mark)
{
    ByteBuffer *frames = &session->batch.pending;
    if (frames->length == mark.output_length)
        return;
    ByteBuffer request = {.allocator = frames->allocator};
    avro_put_long(&request, (int64_t)(frames->length - mark.output_length));
    put_text(&request, table->capture.schema);
    put_text(&request, table->capture.name);
    if (logged->size <= VALUES_SIZE_MAX) {
        avro_put_long(&request, table->oid);
        avro_put_long(&request, change->operation == OPERATION_UPDATE);
        avro_put_long(&request, change->before != NULL);
        put_place(&request, session, table->plan, change, mark.event_count);
        put_columns(&request, table, RelationGetDescr(logged->relation), logged->tuples);
    }
    frame_put_text(frames, FRAME_RESELECT, buffer_contents(&request));
    buffer_free(&request);
}

static void require(bool condition)
{
    if (!condition)
        ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                        errmsg("the request is not one that this release's plugin has made")));
}

static int64_t take_within(Bytes *in, int64_t least, int64_t most)
{
    int64_t value = 0;
    require(avro_take_long(in, &value) && value >= least && value <= most);
    return value;
}

static Bytes take_bytes(Bytes *in)
{
    Bytes bytes = {"", 0};
    require(avro_take_bytes(in, &bytes));
    return bytes;
}

static Bytes take_utf8(Bytes *in)
{
    Bytes text = take_bytes(in);
    require(utf8_is_valid(text));
    return text;
}

static const char *take_server_text(Bytes *in, Arena *arena)
{
    Bytes text = take_bytes(in);
    pg_verifymbstr(text.data, (int)text.length, false);
    return arena_copy(arena, text.data, text.length);
}

static RequestedColumn take_column(Bytes *in, Arena *arena)
{
    RequestedColumn column = {.name = take_server_text(in, arena)};
    column.type = (Oid)take_within(in, 1, UINT32_MAX);
    column.modifier = (int32)take_within(in, -1, INT32_MAX);
    for (RowId row = ROW_BEFORE; row <= ROW_AFTER; row++) {
        CellState state = column.states[row] = (CellState)take_within(in, 0, CELL_UNAVAILABLE);
        require(state == CELL_VALUE || state == CELL_NULL || state == CELL_UNAVAILABLE ||
                (state == CELL_OMITTED && row == ROW_BEFORE));
        column.texts[row] = state == CELL_VALUE ? take_server_text(in, arena) : NULL;
    }
    return column;
}

ReselectRequest reselect_request_parse(Bytes bytes, Arena *arena)
{
    Bytes *in = &bytes;
    ReselectRequest request = {.table = (Oid)take_within(in, 1, UINT32_MAX)};
    request.operation = take_within(in, 0, 1) ? OPERATION_UPDATE : OPERATION_CREATE;
    request.has_before = take_within(in, 0, request.operation == OPERATION_UPDATE) != 0;
    Bytes run_id = take_utf8(in);
    request.run_id = arena_copy(arena, run_id.data, run_id.length);
    request.commit_micros = take_within(in, INT64_MIN, INT64_MAX);
    for (SourceCell i = 0; i < SOURCE_CELL_COUNT; i++)
        request.source[i] = !take_within(in, 0, 1) ? cell_of_state(CELL_NULL)
                            : is_text(i)           ? cell_of_bytes(take_utf8(in))
                                         : cell_of_integer(take_within(in, INT64_MIN, INT64_MAX));
    request.transaction = take_utf8(in);
    request.transaction.data = request.transaction.length ? request.transaction.data : NULL;
    request.event_count = take_within(in, 0, INT64_MAX / 2);
    request.table_event_count = take_within(in, 0, INT64_MAX / 2);
    request.column_count = (size_t)take_within(in, 1, MaxHeapAttributeNumber);
    request.columns = ARENA_NEW(arena, RequestedColumn, request.column_count);
    for (size_t i = 0; i < request.column_count; i++)
        request.columns[i] = take_column(in, arena);
    require(bytes.length == 0 && request.source[SOURCE_XID].state == CELL_VALUE);
    return request;
}
