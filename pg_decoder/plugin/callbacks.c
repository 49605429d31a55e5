/* The output plugin: what the server calls as it decodes. */
#include "postgres.h"

#include <time.h>

#include "access/xact.h"
#include "commands/dbcommands.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "batch.h"
#include "compat.h"
#include "core/digits.h"
#include "display.h"
#include "host.h"
#include "preflight.h"
#include "source_block.h"
#include "table_cache.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_output_plugin_init(OutputPluginCallbacks *callbacks);

enum { CHANGES_PER_PROGRESS_REPORT = 128 };
#define CHECKPOINT_INTERVAL_NANOS INT64_C(500000000)

typedef struct Session {
    PluginOptions options;
    Encoder encoder;
    TableCache *tables;
    Batch batch;
    SourceBlock source;

    Arena arena;
    Arena transaction_arena;
    Arena change_arena;
    MemoryContext change_context;
    size_t size_left; /* for the values of this change */

    XLogRecPtr last_commit;
    uint64 changes_in_transaction;
    bool has_changed_rows;
    int64 checkpoint_due;
} Session;

static int64 now_nanos(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static const char *new_run_id(Arena *arena)
{
    unsigned char uuid[16];
    if (!pg_strong_random(uuid, sizeof uuid))
        elog(ERROR, "could not generate a random run id");
    char *text = ARENA_NEW(arena, char, UUID_TEXT_LENGTH + 1);
    digits_random_uuid(text, uuid);
    return text;
}

static Session *session_new(LogicalDecodingContext *decoding)
{
    Allocator allocator = host_allocator(decoding->context);
    Session *session = MemoryContextAllocZero(decoding->context, sizeof *session);
    session->arena.allocator = session->transaction_arena.allocator =
        session->change_arena.allocator = allocator;
    session->change_context =
        AllocSetContextCreate(decoding->context, "rowcast change", ALLOCSET_DEFAULT_SIZES);

    plugin_options_parse(decoding->output_plugin_options, &session->options, &session->arena);
    const Options *options = &session->options.options;
    if (session->options.for_relay)
        preflight_check_tables(options);
    encoder_init(&session->encoder, allocator,
                 planner_new(options, &POSTGRESQL_CONNECTOR, new_run_id(&session->arena)),
                 session->options.as_lines, host_warn);
    session->tables = table_cache_new(decoding->context, &session->encoder,
                                      host_name(get_database_name(MyDatabaseId), &session->arena));
    session->batch =
        (Batch){.decoding = decoding, .options = &session->options, .pending.allocator = allocator};
    session->last_commit = session->options.last_commit;
    return session;
}

static void on_startup(LogicalDecodingContext *decoding, OutputPluginOptions *output,
                       bool creating_slot)
{
    output->output_type = OUTPUT_PLUGIN_BINARY_OUTPUT;
    /* Or the server would pass over a rewritten table's rows without a sign of life. */
    output->receive_rewrites = true;
    if (creating_slot)
        return;

    /* A walsender is in no transaction here, and the catalog needs one. */
    MemoryContext outer_context = CurrentMemoryContext;
    ResourceOwner outer_owner = CurrentResourceOwner;
    bool own_transaction = !IsTransactionState();
    if (own_transaction)
        StartTransactionCommand();
    Session *session = session_new(decoding);
    if (own_transaction)
        CommitTransactionCommand();
    MemoryContextSwitchTo(outer_context);
    CurrentResourceOwner = outer_owner;
    /* What was just cached is today's catalog, and decoding starts in the past. */
    InvalidateSystemCaches();

    /* The SQL functions would take UTF-8 for the database's own encoding. */
    if (session->options.as_lines && GetDatabaseEncoding() == PG_UTF8)
        output->output_type = OUTPUT_PLUGIN_TEXTUAL_OUTPUT;
    decoding->output_plugin_private = session;
}

static int64 begin_moment(Session *session)
{
    Moment moment = {session->source.cells, session->source.commit_micros, now_nanos()};
    encoder_set_moment(&session->encoder, &moment);
    return moment.now_nanos;
}

static void on_begin(LogicalDecodingContext *decoding, ReorderBufferTXN *txn)
{
    Session *session = decoding->output_plugin_private;
    session->changes_in_transaction = 0;
    session->has_changed_rows = false;
    display_forget_settings();
    arena_reset(&session->transaction_arena);
    source_block_begin(&session->source, txn, session->last_commit, &session->transaction_arena);
    session->checkpoint_due = begin_moment(session) + CHECKPOINT_INTERVAL_NANOS;
}

static void on_commit(LogicalDecodingContext *decoding, ReorderBufferTXN *txn,
                      XLogRecPtr commit_position)
{
    Session *session = decoding->output_plugin_private;
    batch_commit(&session->batch, txn->end_lsn);
    if (session->has_changed_rows)
        session->last_commit = txn->end_lsn;
}

/* A long transaction may have nothing to send, and both ends must know that the other is alive. */
static void count_change(Session *session, XLogRecPtr position)
{
    if (++session->changes_in_transaction % CHANGES_PER_PROGRESS_REPORT != 0)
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
static void report_failure(Session *session, Error *error, XLogRecPtr position)
{
    error_add(error, error->kind,
              "The change is at position %X/%X, and will be read again at the next start.",
              LSN_FORMAT_ARGS(position));
    if (!session->options.for_relay)
        host_raise(error);
    frame_put_text(batch_open(&session->batch), FRAME_FAILURE, bytes_of_text(error->message));
    batch_close(&session->batch);
}

static void put_change(Session *session, CachedTable *table, Change *change, XLogRecPtr position)
{
    source_block_move_to(&session->source, position);
    change->source = session->source.cells;
    Error error;
    bool encoded = encoder_put_change(&session->encoder, table->plan, change,
                                      batch_open(&session->batch), &error);
    batch_close(&session->batch);
    if (!encoded)
        report_failure(session, &error, position);
}

static void handle_unknown_key(Session *session, const Table *table, Operation operation,
                               XLogRecPtr position)
{
    const Options *options = &session->options.options;
    if (options_skip(options, operation) || options->processing_failure_mode == FAILURE_SKIP)
        return;
    Error error;
    error_set(&error, ERROR_PERMANENT,
              "Table %s.%s: the log lacks the old key of %s, because the table's replica identity "
              "did not cover its key. Give it REPLICA IDENTITY FULL.",
              table->schema, table->name, operation == OPERATION_UPDATE ? "an update" : "a delete");
    if (options->processing_failure_mode == FAILURE_WARN) {
        error_add(&error, ERROR_PERMANENT, "The change at position %X/%X is dropped.",
                  LSN_FORMAT_ARGS(position));
        host_warn(error.message);
        return;
    }
    error_add(&error, ERROR_PERMANENT,
              "To pass the changes that are already logged, drop them with "
              "event.processing.failure.handling.mode=warn, or leave the table out with "
              "table.exclude.list.");
    report_failure(session, &error, position);
}

static Cell *read_row(Session *session, CachedTable *table, Relation relation, HeapTuple tuple,
                      Cell *cells)
{
    if (!tuple)
        return NULL;
    source_table_read(&table->source, RelationGetDescr(relation), tuple, cells == table->before,
                      table->plan->column_is_read, cells, &session->size_left,
                      &session->change_arena);
    return cells;
}

static void put_row_change(Session *session, CachedTable *table, Relation relation,
                           ReorderBufferChange *logged)
{
    Change change = {.operation = logged->action == REORDER_BUFFER_CHANGE_INSERT ? OPERATION_CREATE
                                  : logged->action == REORDER_BUFFER_CHANGE_UPDATE
                                      ? OPERATION_UPDATE
                                      : OPERATION_DELETE};
    HeapTuple before =
        change.operation == OPERATION_CREATE ? NULL : CHANGE_TUPLE(logged->data.tp.oldtuple);
    HeapTuple after =
        change.operation == OPERATION_DELETE ? NULL : CHANGE_TUPLE(logged->data.tp.newtuple);
    if (change.operation != OPERATION_DELETE && !after)
        elog(ERROR, "the change at %X/%X has no new row", LSN_FORMAT_ARGS(logged->lsn));

    bool lacks_key =
        !table->source.key_is_logged || (!before && !after && table->source.table.key_count > 0);
    if (change.operation != OPERATION_CREATE && lacks_key) {
        handle_unknown_key(session, &table->source.table, change.operation, logged->lsn);
        return;
    }
    change.before = read_row(session, table, relation, before, table->before);
    change.after = read_row(session, table, relation, after, table->after);
    put_change(session, table, &change, logged->lsn);
}

static void on_change(LogicalDecodingContext *decoding, ReorderBufferTXN *txn, Relation relation,
                      ReorderBufferChange *logged)
{
    Session *session = decoding->output_plugin_private;
    if (OidIsValid(relation->rd_rel->relrewrite)) {
        count_change(session, logged->lsn);
        return;
    }
    session->has_changed_rows = true;
    session->size_left = CHANGE_SIZE_MAX;
    MemoryContext outer = MemoryContextSwitchTo(session->change_context);
    CachedTable *table = table_cache_get(session->tables, relation);
    if (table->plan && logged->action == REORDER_BUFFER_CHANGE_TRUNCATE)
        put_change(session, table, &(Change){.operation = OPERATION_TRUNCATE}, logged->lsn);
    else if (table->plan)
        put_row_change(session, table, relation, logged);
    count_change(session, logged->lsn);

    MemoryContextSwitchTo(outer);
    MemoryContextReset(session->change_context);
    arena_reset(&session->change_arena);
}

static void on_truncate(LogicalDecodingContext *decoding, ReorderBufferTXN *txn, int count,
                        Relation relations[], ReorderBufferChange *logged)
{
    for (int i = 0; i < count; i++)
        on_change(decoding, txn, relations[i], logged);
}

void _PG_output_plugin_init(OutputPluginCallbacks *callbacks)
{
    callbacks->startup_cb = on_startup;
    callbacks->begin_cb = on_begin;
    callbacks->change_cb = on_change;
    callbacks->truncate_cb = on_truncate;
    callbacks->commit_cb = on_commit;
}
