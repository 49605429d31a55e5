#include "changes.h"

#include "compat.h"
#include "core/reselect.h"
#include "core/signal_table.h"
#include "host.h"
#include "reselect_request.h"

/* `logged` is NULL for a truncate. */
static void put_change(Session *session, CachedTable *table, Change *change, XLogRecPtr position,
                       const LoggedRows *logged)
{
    session_place(session, change, position);
    TablePlan *plan = table->plan;
    ByteBuffer *out = batch_open(&session->batch);
    ReselectMark mark = {out->length, session->encoder.tally.total};
    Error error;
    bool encoded = encoder_put_change(&session->encoder, plan, change, out, &error);
    if (encoded && plan->carries_signals && session->options.for_relay)
        signal_table_put(plan, change, out);
    if (encoded && plan->reselection && reselect_wants_change(plan, change))
        reselect_request_put(session, table, logged, change, mark);
    batch_close(&session->batch);
    if (!encoded)
        session_fail(session, &error, position);
}

static void refuse_unknown_key(Session *session, const Table *table, Operation operation,
                               XLogRecPtr position)
{
    if (options_skip(&session->options.options, operation))
        return;
    Error error;
    error_set(&error, ERROR_PERMANENT,
              "Table %s.%s: the log lacks the old key of %s, because the table's replica identity "
              "did not cover its key. Give it REPLICA IDENTITY FULL.",
              table->schema, table->name, operation == OPERATION_UPDATE ? "an update" : "a delete");
    session_fail_or_drop(session, &error, position);
}

typedef struct Tuples {
    Operation operation;
    HeapTuple before;
    HeapTuple after;
} Tuples;

static Tuples tuples_of(ReorderBufferChange *logged)
{
    if (logged->action == REORDER_BUFFER_CHANGE_DELETE)
        return (Tuples){OPERATION_DELETE, CHANGE_TUPLE(logged->data.tp.oldtuple), NULL};
    HeapTuple after = CHANGE_TUPLE(logged->data.tp.newtuple);
    if (!after)
        elog(ERROR, "the change at %X/%X has no new row", LSN_FORMAT_ARGS(logged->lsn));
    if (logged->action == REORDER_BUFFER_CHANGE_INSERT)
        return (Tuples){OPERATION_CREATE, NULL, after};
    return (Tuples){OPERATION_UPDATE, CHANGE_TUPLE(logged->data.tp.oldtuple), after};
}

/* An update that takes a row into the publication is an insert, and one that takes it out a delete.
 */
static bool passes_filter(RowFilter *filter, Tuples *tuples)
{
    bool was_in = tuples->before && row_filter_admits(filter, tuples->before, NULL);
    bool is_in = tuples->after && row_filter_admits(filter, tuples->after, tuples->before);
    if (tuples->before && tuples->after && was_in != is_in)
        tuples->operation = is_in ? OPERATION_CREATE : OPERATION_DELETE;
    return was_in || is_in;
}

static Cell *read_row(CachedTable *table, Relation relation, HeapTuple tuple, Cell *cells,
                      Reading *reading)
{
    if (!tuple)
        return NULL;
    source_table_read(&table->source, RelationGetDescr(relation), tuple, cells == table->before,
                      table->plan->column_is_read, cells, reading);
    return cells;
}

static void put_tuples(Session *session, CachedTable *table, Relation relation, Tuples tuples,
                       XLogRecPtr position)
{
    const Table *keyed = table->plan->layout.table;
    bool lacks_key =
        !table->key_is_logged || (!tuples.before && !tuples.after && keyed->key_count > 0);
    if (lacks_key && tuples.operation != OPERATION_CREATE && tuples.operation != OPERATION_READ) {
        refuse_unknown_key(session, keyed, tuples.operation, position);
        return;
    }
    Reading reading = {&session->change_arena, CHANGE_SIZE_MAX,
                       session->options.options.value.encoding != ENCODING_AVRO, false};
    Change change = {.operation = tuples.operation};
    change.before = read_row(table, relation, tuples.before, table->before, &reading);
    if (change.operation != OPERATION_DELETE)
        change.after = read_row(table, relation, tuples.after, table->after, &reading);
    if (change.operation == OPERATION_CREATE && change.before) {
        change_recover_unavailable(table->plan, &change);
        change.before = NULL;
    }
    put_change(session, table, &change, position,
               &(LoggedRows){
                   relation, {tuples.before, tuples.after}, CHANGE_SIZE_MAX - reading.size_left});
}

static bool publishes(const CachedTable *table, Operation operation)
{
    return (table->capture.published >> operation & 1) != 0;
}

void changes_put_row(Session *session, Relation relation, ReorderBufferChange *logged)
{
    CachedTable *table = table_cache_get(session->tables, relation);
    Tuples tuples = tuples_of(logged);
    if (!publishes(table, tuples.operation) ||
        (table->source.filter && !passes_filter(table->source.filter, &tuples)))
        return;
    session_publish(session, logged->lsn);
    if (table->plan)
        put_tuples(session, table, relation, tuples, logged->lsn);
}

/* The row stands in for an update, so it is sent only where one would be. */
void changes_put_rewritten_row(Session *session, Relation new_heap, ReorderBufferChange *logged)
{
    const Options *options = &session->options.options;
    if (!options->include_rewritten_rows || options_skip(options, OPERATION_UPDATE) ||
        logged->action != REORDER_BUFFER_CHANGE_INSERT)
        return;
    CachedTable *table = table_cache_get(session->tables, new_heap);
    Tuples tuples = {OPERATION_READ, NULL, tuples_of(logged).after};
    if (!table->plan || !publishes(table, OPERATION_UPDATE) ||
        (table->source.filter && !passes_filter(table->source.filter, &tuples)))
        return;
    session_publish(session, logged->lsn);
    put_tuples(session, table, new_heap, tuples, logged->lsn);
}

/* A truncate of the root would empty the copies of the other partitions too. */
static void refuse_partial_truncate(Session *session, const CachedTable *table, Relation partition,
                                    XLogRecPtr position)
{
    if (options_skip(&session->options.options, OPERATION_TRUNCATE))
        return;
    Error error;
    error_set(&error, ERROR_PERMANENT,
              "Table %s.%s: only its partition %s was truncated, which no record of the root can "
              "say. Use DELETE there, or set skipped.operations=t.",
              table->capture.schema, table->capture.name,
              host_name(RelationGetRelationName(partition), &session->change_arena));
    session_fail_or_drop(session, &error, position);
}

static bool is_among(Relation *relations, int count, Oid oid)
{
    for (int i = 0; i < count; i++)
        if (RelationGetRelid(relations[i]) == oid)
            return true;
    return false;
}

void changes_put_truncate(Session *session, Relation *relations, int count, XLogRecPtr position)
{
    for (int i = 0; i < count; i++) {
        CachedTable *table = table_cache_get(session->tables, relations[i]);
        if (!publishes(table, OPERATION_TRUNCATE))
            continue;
        if (table->capture.described == table->oid) {
            session_publish(session, position);
            if (table->plan)
                put_change(session, table, &(Change){.operation = OPERATION_TRUNCATE}, position,
                           NULL);
        } else if (table->plan && !is_among(relations, count, table->capture.described)) {
            refuse_partial_truncate(session, table, relations[i], position);
        }
    }
}

void changes_put_message(Session *session, const char *prefix, Bytes content, XLogRecPtr position)
{
    const Options *options = &session->options.options;
    Error error;
    prefix = host_name(prefix, &session->change_arena);
    Match match = patterns_admit(&options->message_include, &options->message_exclude, prefix,
                                 session->change_arena.allocator, &error);
    if (match == MATCH_FAILED)
        host_raise(&error);
    if (match == MATCH_NO)
        return;
    Change change = {0};
    session_place(session, &change, position);
    bool fits = notices_put_message(&session->notices, prefix, content, change,
                                    batch_open(&session->batch));
    batch_close(&session->batch);
    if (fits)
        return;
    error_set(&error, ERROR_PERMANENT,
              "The message with prefix \"%.200s\" does not fit a transform, or takes more than the "
              "limit of %d bytes. Leave it "
              "out with message.prefix.exclude.list.",
              prefix, CHANGE_SIZE_MAX);
    session_fail(session, &error, position);
}
