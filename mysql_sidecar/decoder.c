#include "decoder.h"

#include "core/reselect.h"
#include "core/signal_table.h"
#include "core/utf8.h"
#include "logged_statement.h"
#include "statement_effects.h"
#include "unreadable.h"

#include <inttypes.h>

void decoder_begin(Decoder *decoder, Group *group, const LogPlace *end)
{
    decoder->group = group;
    decoder->end = end;
    decoder->rows.rest.length = 0;
    decoder->transaction = (Bytes){NULL, 0};
    source_block_begin(&decoder->source, group, decoder->is_mariadb);
    group_progress_begin(&decoder->progress);
}

void decoder_free(Decoder *decoder)
{
    arena_free(&decoder->event_arena);
    arena_free(&decoder->row_arena);
    arena_free(&decoder->query_arena);
    reselector_close(&decoder->reselector);
    group_progress_free(&decoder->progress);
}

static bool give_up_rows(Decoder *decoder, const char *what, Error *error)
{
    decoder->rows.rest.length = 0;
    (void)MALFORMED(error, what);
    return damaged_event_passes(decoder->tables->encoder->planner.options, error);
}

static bool begin_rows(Decoder *decoder, const Event *event, RowsKind kind, TableVersion *version,
                       Error *error)
{
    RowsBody body;
    if (!rows_parse(event, kind, &decoder->event_arena, &body) ||
        body.width != version->map.column_count)
        return give_up_rows(decoder, "a rows event", error);

    decoder->before = (Image){.present = body.first};
    decoder->after =
        (Image){.present = body.second, .is_after = true, .may_hold_edits = kind.is_partial};
    if (!table_version_check_image(version, &decoder->before, error) ||
        !table_version_check_image(version, &decoder->after, error))
        return unreadable_change_passes(decoder->tables->encoder->planner.options, error);
    decoder->rows = body.rows;
    decoder->version = version;
    decoder->operation = kind.operation;
    return true;
}

static bool put_row(Decoder *decoder, ByteBuffer *out, Error *error)
{
    TableVersion *version = decoder->version;
    TablePlan *plan = version->plan;
    Change change = {.operation = decoder->operation,
                     .source = decoder->source.cells,
                     .transaction = decoder->transaction};
    size_t unread = decoder->rows.rest.length;
    size_t start = out->length;
    arena_reset(&decoder->row_arena);
    if (change.operation != OPERATION_CREATE) {
        table_version_read(version, &decoder->before, &decoder->rows, &decoder->row_arena);
        change.before = version->before;
    }
    if (change.operation != OPERATION_DELETE) {
        table_version_read(version, &decoder->after, &decoder->rows, &decoder->row_arena);
        change.after = version->after;
    }
    if (decoder->rows.failed || decoder->rows.rest.length == unread)
        return give_up_rows(decoder, "a row", error);
    if (!charsets_are_sound(decoder->tables->charsets, error) ||
        !(plan->reselection && reselect_wants_change(plan, &change)
              ? reselector_put_change(&decoder->reselector, version, &change, out, error)
              : encoder_put_change(decoder->tables->encoder, plan, &change, out, error)))
        return false;
    if (plan->carries_signals)
        signal_table_put(plan, &change, out);
    group_progress_count(&decoder->progress, decoder->row_count, out, start);
    decoder->source.cells[SOURCE_ROW].integer++;
    return true;
}

static bool take_statement(Decoder *decoder, const Event *event, ByteBuffer *out, Error *error)
{
    Tables *tables = decoder->tables;
    Statement statement;
    EffectContext context = {tables, decoder->source.cells, decoder->end, &decoder->event_arena,
                             out};
    decoder->source.cells[SOURCE_QUERY].state = CELL_NULL;
    if (!logged_statement_read(tables->descriptions->server, tables->charsets, event,
                               &decoder->event_arena, &statement, error))
        return false;
    statement.moves_rows = statement.moves_rows && !decoder->group->is_foreign;
    size_t start = out->length;
    if (!statement_apply(&context, &statement, error)) {
        frames_keep_routes(out, start);
        return false;
    }
    group_progress_count(&decoder->progress, &decoder->progress.statements, out, start);
    return true;
}

/* A binary literal need not be valid text. */
static void take_query(Decoder *decoder, Bytes text)
{
    arena_reset(&decoder->query_arena);
    decoder->source.cells[SOURCE_QUERY] =
        text.length > 0 ? cell_of_bytes(utf8_repaired(&decoder->query_arena, text))
                        : cell_of_state(CELL_NULL);
}

static void put_bound(Decoder *decoder, void (*put)(Notices *, Bytes, ByteBuffer *),
                      const Event *event, ByteBuffer *out)
{
    decoder->transaction = source_block_transaction(&decoder->source, decoder->group);
    source_block_move_to(&decoder->source, event, decoder->tables->encoder);
    put(&decoder->notices, decoder->transaction, out);
}

static bool take_event(Decoder *decoder, const SpooledEvent *spooled, ByteBuffer *out, Error *error)
{
    const Event *event = &spooled->event;
    KnownTable *table = spooled->table;
    if (event->type == EVENT_ROWS_QUERY) {
        take_query(decoder, event->body);
        return true;
    }
    decoder->offset = event->offset;
    if (table && decoder->group->rows_are_undone)
        return true;
    TableMapHeader header;
    if (table && event->type == EVENT_TABLE_MAP)
        return table_map_parse_header(event->body, &header) &&
               tables_update(decoder->tables, table, header.definition, decoder->end, error);

    RowsKind kind;
    arena_reset(&decoder->event_arena);
    source_block_move_to(&decoder->source, event, decoder->tables->encoder);
    if (!table || !rows_kind_of(event->type, &kind))
        return take_statement(decoder, event, out, error);
    table->rows.name = table->name;
    decoder->row_count = &table->rows;
    return !table->version || begin_rows(decoder, event, kind, table->version, error);
}

DecodeResult decoder_continue(Decoder *decoder, ByteBuffer *out, size_t size, Error *error)
{
    Group *group = decoder->group;
    bool sound = true;
    if (group->has_bounds && !decoder->transaction.data) {
        size_t start = out->length;
        put_bound(decoder, notices_put_begin, &group->first, out);
        group_progress_count(&decoder->progress, &decoder->progress.beginnings, out, start);
    }
    while (sound && out->length < size) {
        if (decoder->rows.rest.length > 0) {
            if (decoder->stored_descriptions != decoder->tables->descriptions->version)
                return DECODE_NEEDS_STORE;
            sound = put_row(decoder, out, error);
            continue;
        }
        SpooledEvent next;
        bool found;
        sound = spool_next(&group->spool, &next, &found, error);
        if (sound && !found) {
            if (group->has_bounds)
                put_bound(decoder, notices_put_end, &group->last, out);
            group_progress_finish(&decoder->progress);
            return DECODE_DONE;
        }
        sound = sound && take_event(decoder, &next, out, error);
    }
    if (sound)
        return DECODE_FULL;
    if (error->kind != ERROR_TRANSIENT)
        error_add(error, error->kind,
                  "The change is at %s:%" PRIu64 ", and will be read again at the next start.",
                  group->file, decoder->offset);
    return DECODE_FAILED;
}
