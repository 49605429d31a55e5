#include "reselector.h"

#include "core/avro_binary.h"
#include "core/reselect.h"
#include "extension.h"
#include "runtime/chunk_rows.h"
#include "runtime/system.h"
#include "slot.h"

/* The stream's own connection is not kept alive during a query. */
bool reselector_open(Reselector *reselector, const WalPosition *position, Error *error)
{
    reselector->arena.allocator = reselector->message.allocator = HEAP;
    reselector->config = slot_plugin_config(&reselector->arena, reselector->options, position);
    PGconn *connection = reselector->connection =
        connection_open_for_reading(reselector->options, error);
    return connection && extension_ensure(connection, EXTENSION_FOR_REQUESTS, error) &&
           connection_execute(connection, "set up the session",
                              READER_SETTINGS "SET lock_timeout = 5000; SET "
                                              "default_transaction_isolation = 'read committed'",
                              error);
}

void reselector_close(Reselector *reselector)
{
    PQfinish(reselector->connection);
    arena_free(&reselector->arena);
    buffer_free(&reselector->message);
    *reselector = (Reselector){.options = reselector->options};
}

/* The stream's later records rely on the routes. */
static void replace_records(ByteBuffer *out, Bytes logged, const ChunkRows *records)
{
    Frame frame;
    for (const char *start = logged.data; frame_take(&logged, &frame); start = logged.data)
        if (frame.kind != FRAME_RECORD)
            buffer_put(out, (Bytes){start, (size_t)(logged.data - start)});
    chunk_rows_put(records, out);
}

/* Without a `cause` or an error, `records` has the answer. */
static bool ask(Reselector *reselector, Bytes request, ChunkRows *records, const char **cause,
                Error *error)
{
    const char *values[] = {reselector->config, request.data};
    PGresult *result =
        PQexecParams(reselector->connection, "SELECT rowcast.reselect($1::text, $2::bytea)", 2,
                     NULL, values, (int[]){0, (int)request.length}, (int[]){0, 1}, 1);
    Error failure = {0};
    if (PQresultStatus(result) != PGRES_TUPLES_OK) {
        connection_explain(reselector->connection, result, "reselect columns", &failure);
        const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
        *cause = arena_copy_text(&records->arena, message ? message : "");
    } else if (PQgetisnull(result, 0, 0)) {
        *cause = RESELECT_ROW_IS_GONE;
    } else {
        Bytes message = {PQgetvalue(result, 0, 0), (size_t)PQgetlength(result, 0, 0)};
        if (!message_is_whole(message) || !chunk_rows_add(records, (PartMessage){.bytes = message}))
            error_set(&failure, ERROR_TRANSIENT,
                      "A message from PostgreSQL was damaged on its way.");
    }
    PQclear(result);
    if (failure.kind == ERROR_TRANSIENT)
        *error = failure;
    return failure.kind != ERROR_TRANSIENT;
}

/* A request starts with the length of the change's own frames, which end `before`, and its table.
 * The rest is missing where the change is too large. */
static bool complete_change(Reselector *reselector, Bytes before, Bytes request, Error *error)
{
    int64_t length;
    Bytes schema;
    Bytes table;
    if (!avro_take_long(&request, &length) || (uint64_t)length > before.length ||
        !avro_take_bytes(&request, &schema) || !avro_take_bytes(&request, &table))
        return FAIL(error, ERROR_PERMANENT,
                    "The plugin's request to reselect columns is malformed. Install the same "
                    "release of both.");
    ChunkRows records;
    chunk_rows_init(&records, MESSAGE_SIZE_MAX);
    const char *cause = request.length ? NULL : "its other values take more than 32 MB";
    bool sound = cause || ask(reselector, request, &records, &cause, error);
    if (sound && cause) {
        buffer_put(&reselector->message, before);
        sound = reselect_give_up(
            reselector->options, arena_copy(&records.arena, schema.data, schema.length),
            arena_copy(&records.arena, table.data, table.length), cause, log_text, error);
    } else if (sound) {
        size_t earlier = before.length - (size_t)length;
        buffer_put(&reselector->message, (Bytes){before.data, earlier});
        replace_records(&reselector->message, (Bytes){before.data + earlier, (size_t)length},
                        &records);
    }
    chunk_rows_free(&records);
    return sound;
}

bool reselector_complete(Reselector *reselector, Bytes *message, Error *error)
{
    ByteBuffer *out = &reselector->message;
    Bytes rest = message_frames(*message);
    buffer_clear(out);
    message_begin(out);
    for (Bytes before, request; frame_find(&rest, FRAME_RESELECT, &before, &request);)
        if (!complete_change(reselector, before, request, error))
            return false;
    buffer_put(out, rest);
    message_end(out);
    *message = buffer_contents(out);
    return true;
}
