/* Each statement has a snapshot of its own, so the rows are read after their table is locked. */
#include "chunk_reader.h"

#include "extension.h"
#include "runtime/system.h"
#include "server_checks.h"
#include "slot.h"
#include "tables.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct KeyColumn {
    const char *name; /* all three as SQL spells them */
    const char *type;
    const char *operator_schema;
} KeyColumn;

typedef struct ChunkReader {
    const Options *options;
    const WalPosition *position;
    Window *window;
    Arena arena;
    const char *config;
    PGconn *connection;
    bool has_extension;

    /* Of the open chunk. */
    const char *task;
    const char *table;
    KeyColumn *key;
    size_t key_count;
} ChunkReader;

/* The stream waits while a lock is waited for. A bound is stored as text, in a form that is exact.
 */
void *chunk_reader_connect(const Options *options, const WalPosition *position, Window *window,
                           Error *error)
{
    ChunkReader *reader = heap_zeroed(sizeof *reader);
    *reader = (ChunkReader){options, position, window, .arena.allocator = HEAP};
    reader->config = slot_plugin_config(&reader->arena, options, position);
    reader->connection = connection_open_for_reading(options, error);
    if (reader->connection && slot_mark_reader(reader->connection, options, error) &&
        connection_execute(
            reader->connection, "set up the session",
            arena_format(
                &reader->arena,
                READER_SETTINGS
                "SET statement_timeout = %d; SET lock_timeout = 1000; SET DateStyle = 'ISO, MDY'; "
                "SET IntervalStyle = postgres; SET TimeZone = UTC; "
                "SET extra_float_digits = 1",
                CHUNK_STATEMENT_MILLIS),
            error))
        return reader;
    chunk_reader_close(reader);
    return NULL;
}

void chunk_reader_close(void *own)
{
    ChunkReader *reader = own;
    PQfinish(reader->connection);
    arena_free(&reader->arena);
    free(reader);
}

bool chunk_reader_list(void *own, Arena *arena, SnapshotTable **tables, size_t *count, Error *error)
{
    ChunkReader *reader = own;
    const Options *options = reader->options;
    ServerState state = {.follows_publication = reader->position->follows_publication};
    /* The command has no position, so it decides as a first run would. */
    return (reader->position->system_id ||
            server_check_publication(reader->connection, options, reader->position, &state,
                                     error)) &&
           tables_list_captured(reader->connection, options,
                                state.follows_publication ? options->database.publication_name
                                                          : NULL,
                                arena, tables, count, error);
}

static bool find_lsn(const ChunkReader *reader, const char *query, Lsn *lsn, Error *error)
{
    PGresult *result = connection_query(reader->connection, reader->task, query, error);
    if (!result)
        return false;
    *lsn = lsn_parse(PQgetvalue(result, 0, 0));
    PQclear(result);
    return true;
}

/* One address may lead to several servers, and a standby's older rows would undo what was sent. */
static bool open_window(const ChunkReader *reader, Error *error)
{
    return find_lsn(reader, "SELECT rowcast.await_commits()", &reader->window->start, error) &&
           (reader->window->start >= reader->position->lsn ||
            FAIL(error, ERROR_TRANSIENT,
                 "The connection for chunks leads to a server that is behind the stream's."));
}

static bool close_window(const ChunkReader *reader, Error *error)
{
    return find_lsn(reader, "SELECT rowcast.flush_log()", &reader->window->end, error);
}

enum { TABLE_NAME, TABLE_ROWS, TABLE_IS_WHOLE, KEY_NAME, KEY_TYPE, KEY_SCHEMA, KEY_COLLATION };

/* A type's operators are where its output function is, which a domain shares with its base. */
static const char DESCRIBE[] =
    "SELECT c.oid::regclass, greatest(reltuples, 0)::bigint, indisprimary AND " LOGS_WHOLE_ROWS ", "
    "quote_ident(attname), format_type(atttypid, atttypmod), pronamespace::regnamespace, "
    "attcollation "
    "FROM pg_class c LEFT JOIN LATERAL (SELECT indisprimary, indkey[:indnkeyatts - 1] numbers "
    "FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid AND indexprs IS NULL AND "
    "indpred IS NULL AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum = "
    "ANY (indkey[:indnkeyatts - 1]) AND NOT attnotnull) ORDER BY 1 DESC, indexrelid LIMIT 1) i "
    "ON true LEFT JOIN (pg_attribute a JOIN pg_type t ON t.oid = atttypid JOIN pg_proc p ON "
    "p.oid = typoutput) ON attrelid = c.oid AND CASE WHEN $2::text IS NULL THEN attnum = ANY "
    "(numbers) ELSE attnum > 0 AND attname = $2 AND attnotnull END "
    "WHERE c.oid = $1::oid ORDER BY array_position(numbers, attnum)";

static void take_description(ChunkReader *reader, Chunk *chunk, const PGresult *result)
{
    Arena *arena = chunk->arena;
    reader->table = arena_copy_text(arena, PQgetvalue(result, 0, TABLE_NAME));
    chunk->table.row_estimate = strtoll(PQgetvalue(result, 0, TABLE_ROWS), NULL, 10);
    chunk->changes_are_whole = *PQgetvalue(result, 0, TABLE_IS_WHOLE) == 't';
    reader->key_count = PQgetisnull(result, 0, KEY_NAME) ? 0 : (size_t)PQntuples(result);
    reader->key = ARENA_NEW(arena, KeyColumn, reader->key_count);
    for (int i = 0; i < (int)reader->key_count; i++) {
        KeyColumn *column = &reader->key[i];
        *column = (KeyColumn){arena_copy_text(arena, PQgetvalue(result, i, KEY_NAME)),
                              arena_copy_text(arena, PQgetvalue(result, i, KEY_TYPE)),
                              arena_copy_text(arena, PQgetvalue(result, i, KEY_SCHEMA))};
        chunk->table.version =
            arena_format(arena, "%s%s %s %s;", i ? chunk->table.version : "", column->name,
                         column->type, PQgetvalue(result, i, KEY_COLLATION));
    }
}

static bool describe(ChunkReader *reader, Chunk *chunk, Error *error)
{
    const char *values[] = {chunk->table.identity, chunk->surrogate_key};
    PGresult *held = connection_query_with(reader->connection, reader->task,
                                           "SELECT rowcast.hold($1::oid)", 1, values, error);
    PGresult *result =
        held ? connection_query_with(reader->connection, reader->task, DESCRIBE, 2, values, error)
             : NULL;
    bool exists =
        result && (PQntuples(result) > 0 || FAIL(error, ERROR_PERMANENT, "The table was dropped."));
    if (exists)
        take_description(reader, chunk, result);
    PQclear(held);
    PQclear(result);
    return exists && (reader->key_count > 0 || !chunk->surrogate_key ||
                      FAIL(error, ERROR_CONFIG, SURROGATE_KEY_IS_UNFIT, chunk->surrogate_key));
}

bool chunk_reader_open(void *own, Chunk *chunk, Error *error)
{
    ChunkReader *reader = own;
    PGconn *connection = reader->connection;
    reader->task =
        arena_format(chunk->arena, "read the table %s.%s", chunk->table.schema, chunk->table.name);
    reader->has_extension =
        reader->has_extension || extension_ensure(connection, EXTENSION_FOR_REQUESTS, error);
    /* A condition finds its names where the extension's functions do. */
    return reader->has_extension &&
           connection_execute(connection, reader->task,
                              "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY", error) &&
           describe(reader, chunk, error) &&
           (chunk->is_blocking ? open_window(reader, error) && close_window(reader, error)
                               : connection_execute(connection, reader->task,
                                                    "SET LOCAL search_path = public", error));
}

bool chunk_reader_end(void *own, Error *error)
{
    return connection_execute(((ChunkReader *)own)->connection, "end a chunk", "COMMIT", error);
}

static void put_names(ByteBuffer *out, const KeyColumn *key, size_t count, const char *suffix)
{
    for (size_t i = 0; i < count; i++)
        buffer_format(out, "%s%s%s", i ? ", " : "", key[i].name, suffix);
}

static void put_comparison(ByteBuffer *out, const ChunkReader *reader, size_t first, size_t end,
                           const char *sign, json_object *bound)
{
    buffer_put_byte(out, '(');
    put_names(out, reader->key + first, end - first, "");
    buffer_format(out, ") OPERATOR(%s.%s) (", reader->key[first].operator_schema, sign);
    for (size_t i = first; i < end; i++) {
        const char *text = json_item_text(bound, i);
        char *literal = PQescapeLiteral(reader->connection, text, strlen(text));
        buffer_format(out, "%s%s::%s", i > first ? ", " : "", literal ? literal : "",
                      reader->key[i].type);
        PQfreemem(literal);
    }
    buffer_put_byte(out, ')');
}

/* An index serves a comparison of rows, but that names one schema for all its operators. */
static void put_bound(ByteBuffer *out, const ChunkReader *reader, json_object *bound, bool is_upper)
{
    size_t depth = 0;
    for (size_t first = 0, end = 0; first < reader->key_count; first = end, depth++) {
        while (end < reader->key_count &&
               strcmp(reader->key[end].operator_schema, reader->key[first].operator_schema) == 0)
            end++;
        bool is_last = end == reader->key_count;
        put_comparison(out, reader, first, end, is_upper ? "<=" : is_last ? ">" : ">=", bound);
        if (is_last)
            break;
        buffer_put_text(out, " AND (");
        put_comparison(out, reader, first, end, is_upper ? "<" : ">", bound);
        buffer_put_text(out, " OR ");
    }
    while (depth-- > 0)
        buffer_put_byte(out, ')');
    buffer_put_text(out, " AND ");
}

static void put_condition(ByteBuffer *out, const ChunkReader *reader, const Chunk *chunk)
{
    if (chunk->from)
        put_bound(out, reader, chunk->from, false);
    if (chunk->to)
        put_bound(out, reader, chunk->to, true);
    buffer_format(out, "(%s\n)", chunk->filter ? chunk->filter : "true");
}

bool chunk_reader_find_key(void *own, const Chunk *chunk, int64_t offset, json_object **key,
                           Error *error)
{
    const ChunkReader *reader = own;
    bool is_last = offset == CHUNK_LAST_KEY;
    ByteBuffer query = {.allocator = HEAP};
    buffer_put_text(&query, "SELECT ");
    put_names(&query, reader->key, reader->key_count, "");
    buffer_format(&query, " FROM ONLY %s WHERE ", reader->table);
    put_condition(&query, reader, chunk);
    buffer_put_text(&query, " ORDER BY ");
    put_names(&query, reader->key, reader->key_count, is_last ? " DESC" : "");
    buffer_format(&query, " LIMIT 1 OFFSET %" PRId64, is_last ? 0 : offset);
    /* Unlike the simple protocol, this takes one statement alone. */
    PGresult *result =
        PQexecParams(reader->connection, buffer_text(&query), 0, NULL, NULL, NULL, NULL, 0);
    buffer_free(&query);
    if (PQresultStatus(result) != PGRES_TUPLES_OK) {
        extension_explain_reading(reader->connection, &chunk->table, result, error);
        PQclear(result);
        return false;
    }
    *key = PQntuples(result) > 0 ? json_object_new_array() : NULL;
    for (int i = 0; *key && i < PQnfields(result); i++)
        json_object_array_add(*key, json_object_new_string(PQgetvalue(result, 0, i)));
    PQclear(result);
    return true;
}

bool chunk_reader_read(void *own, const Chunk *chunk, PartHandler *handle, void *context,
                       Error *error)
{
    const ChunkReader *reader = own;
    ByteBuffer condition = {.allocator = HEAP};
    put_condition(&condition, reader, chunk);
    const char *values[] = {reader->config, chunk->table.identity,
                            buffer_move_to(&condition, chunk->arena).data};
    return open_window(reader, error) &&
           extension_read_rows(reader->connection, &chunk->table,
                               "SELECT rowcast.chunk($1::text, $2::oid, $3::text)",
                               COUNT_OF(values), values, handle, context, error) &&
           close_window(reader, error);
}
