#include "session.h"

#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "compat.h"
#include "display.h"
#include "host.h"
#include "preflight.h"

enum { CHANGES_PER_PROGRESS_REPORT = 128 };
#define CHECKPOINT_INTERVAL_NANOS INT64_C(500000000)

Session *session_new(LogicalDecodingContext *decoding)
{
    Allocator allocator = host_allocator(decoding->context);
    Session *session = MemoryContextAllocZero(decoding->context, sizeof *session);
    session->arena.allocator = session->transaction_arena.allocator =
        session->change_arena.allocator = allocator;
    session->change_context =
        AllocSetContextCreate(decoding->context, "rowcast change", ALLOCSET_DEFAULT_SIZES);

    host_prepare();
    plugin_options_parse(decoding->output_plugin_options, &session->options, &session->arena);
    const Options *options = &session->options.options;
    if (session->options.for_relay)
        preflight_check_tables(options);
    if (session->options.wants_survey)
        preflight_survey_tables(options);
    encoder_init(&session->encoder, allocator,
                 planner_new(options, &POSTGRESQL_CONNECTOR, host_new_run_id(&session->arena)),
                 session->options.as_lines, host_warn);
    encoder_set_marker(&session->encoder, "false"); /* a rewritten row is part of no snapshot */
    const char *database = host_name(get_database_name(MyDatabaseId), &session->arena);
    session->notices = (Notices){.encoder = &session->encoder, .database = database};
    session->tables = table_cache_new(decoding->context, &session->encoder, database);
    session->source.commit_micros = host_now_nanos() / 1000;
    session->batch =
        (Batch){.decoding = decoding, .options = &session->options, .pending.allocator = allocator};
    session->last_commit = session->options.last_commit;
    return session;
}

static int64 begin_moment(Session *session)
{
    Moment moment = {session->source.cells, session->source.commit_micros, host_now_nanos()};
    encoder_set_moment(&session->encoder, &moment);
    return moment.now_nanos;
}

void session_begin(Session *session, const ReorderBufferTXN *txn)
{
    session->batch.change_count = 0;
    session->is_published = false;
    session->batch.transaction_end = txn ? txn->end_lsn : session->last_commit;
    display_forget_settings();
    arena_reset(&session->transaction_arena);
    source_block_begin(&session->source, txn, session->last_commit,
                       session->options.options.xmin_interval_ms > 0, &session->transaction_arena);
    session->checkpoint_due = begin_moment(session) + CHECKPOINT_INTERVAL_NANOS;
}

static bool has_metadata(const Session *session)
{
    return session->is_published && session->options.options.transaction_metadata;
}

static void put_bound(Session *session, void (*put)(Notices *, Bytes, ByteBuffer *),
                      XLogRecPtr position)
{
    if (!has_metadata(session))
        return;
    put(&session->notices, source_block_transaction(&session->source, position),
        batch_open(&session->batch));
    batch_close(&session->batch);
}

void session_commit(Session *session, XLogRecPtr end)
{
    session->batch.adopted = ADOPTED_NONE;
    put_bound(session, notices_put_end, end);
    batch_commit(&session->batch, end);
    if (session->is_published)
        session->last_commit = end;
}

void session_publish(Session *session, XLogRecPtr position)
{
    batch_meet_change(&session->batch, (TransactionId)session->source.cells[SOURCE_XID].integer,
                      position);
    if (session->is_published)
        return;
    session->is_published = true;
    put_bound(session, notices_put_begin, position);
}

void session_place(Session *session, Change *change, XLogRecPtr position)
{
    source_block_move_to(&session->source, position);
    change->source = session->source.cells;
    if (has_metadata(session))
        change->transaction = source_block_transaction(&session->source, position);
}

/* A long transaction may have nothing to send, and both ends must know that the other is alive. */
void session_count_change(Session *session, XLogRecPtr position)
{
    batch_count_change(&session->batch);
    if (session->batch.change_count % CHANGES_PER_PROGRESS_REPORT != 0)
        return;
    UPDATE_PROGRESS(session->batch.decoding, false);
    int64 now = begin_moment(session);
    if (now >= session->checkpoint_due) {
        batch_checkpoint(&session->batch, position);
        session->checkpoint_due = now + CHECKPOINT_INTERVAL_NANOS;
    }
}

/* Other clients confirm whatever they receive, so for them only an error keeps the row in the slot.
 */
void session_fail(Session *session, Error *error, XLogRecPtr position)
{
    error_add(error, error->kind,
              "The change is at position %X/%X, and will be read again at the next start.",
              LSN_FORMAT_ARGS(position));
    if (!session->options.for_relay)
        host_raise(error);
    frame_put_text(batch_open(&session->batch), FRAME_FAILURE, bytes_of_text(error->message));
    batch_close(&session->batch);
}

void session_fail_or_drop(Session *session, Error *error, XLogRecPtr position)
{
    FailureMode mode = session->options.options.processing_failure_mode;
    if (mode == FAILURE_WARN) {
        error_add(error, error->kind, "The change at position %X/%X is dropped.",
                  LSN_FORMAT_ARGS(position));
        host_warn(error->message);
    } else if (mode == FAILURE_FAIL) {
        error_add(error, error->kind,
                  "To pass the changes that are already logged, drop them with "
                  "event.processing.failure.handling.mode=warn, or leave the table out with "
                  "table.exclude.list.");
        session_fail(session, error, position);
    }
}
