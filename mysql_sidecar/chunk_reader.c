#include "chunk_reader.h"

#include "catalog.h"
#include "chunk_query.h"
#include "runtime/system.h"
#include "snapshot_reader.h"
#include "visibility.h"

#include <stdlib.h>

typedef struct ChunkReader {
    Round round;
    const Assembler *assembler;
    Window *window;
    Reader *reader;
    Server server; /* the stream's, with this connection */

    /* Of the open chunk. */
    const char *task;
    Description description;
    ChunkKey key;
} ChunkReader;

void *chunk_reader_connect(const Options *options, const Assembler *assembler, Window *window,
                           Error *error)
{
    ChunkReader *own = heap_zeroed(sizeof *own);
    *own = (ChunkReader){{options, .arena.allocator = HEAP}, assembler, .window = window};
    const Tables *tables = assembler->tables;
    own->reader =
        snapshot_reader_open(&own->round, tables ? tables_context(tables) : (VersionContext){0},
                             &window->start.place, error);
    MYSQL *client = own->reader ? own->reader->client : NULL;
    if (!client || !client_execute(client, "set up the session",
                                   arena_format(&own->round.arena,
                                                client_is_mariadb(client)
                                                    ? "SET max_statement_time = %d / 1000"
                                                    : "SET max_execution_time = %d",
                                                CHUNK_STATEMENT_MILLIS),
                                   error)) {
        chunk_reader_close(own);
        return NULL;
    }
    if (tables)
        own->server = *tables->descriptions->server;
    own->server.client = client;
    own->reader->server_id = own->server.own_id;
    return own;
}

void chunk_reader_close(void *reader)
{
    ChunkReader *own = reader;
    if (own->reader)
        snapshot_reader_close(own->reader);
    arena_free(&own->round.arena);
    free(own);
}

bool chunk_reader_list(void *reader, Arena *arena, SnapshotTable **tables, size_t *count,
                       Error *error)
{
    ChunkReader *own = reader;
    TableName *names;
    if (!catalog_list(&own->server, own->round.options, catalog_has_table, arena, &names, count,
                      error))
        return false;
    *tables = ARENA_NEW(arena, SnapshotTable, *count);
    for (size_t i = 0; i < *count; i++)
        (*tables)[i] = (SnapshotTable){table_name_key(arena, names[i]), names[i].database,
                                       .name = names[i].table};
    return true;
}

/* The catalog hides the columns that the user may not read, but `*` is then refused. */
static bool hold(ChunkReader *own, Chunk *chunk, TableName name, Error *error)
{
    MYSQL *client = own->server.client;
    return client_execute(client, own->task,
                          arena_format(chunk->arena, "SELECT * FROM %s LIMIT 0",
                                       table_name_quoted(chunk->arena, name)),
                          error) ||
           client_explain_statement(client, own->task, error);
}

/* All that decides the order of the key. */
static bool find_version(ChunkReader *own, Chunk *chunk, TableName name, Error *error)
{
    Arena *arena = chunk->arena;
    const char *types = "";
    const char *collations = "";
    for (size_t i = 0; i < own->key.count; i++) {
        const char *column = name_quoted(arena, own->key.columns[i]->name);
        types = arena_format(arena, "%s%s %s; ", types, column, own->key.columns[i]->type);
        collations = arena_format(arena, "%s, COLLATION(MIN(%s))", collations, column);
    }
    Rows rows;
    if (!client_query(own->server.client, arena, own->task,
                      arena_format(arena, "SELECT CONCAT_WS(' '%s) FROM %s WHERE FALSE", collations,
                                   table_name_quoted(arena, name)),
                      &rows, error))
        return false;
    chunk->table.version = arena_format(arena, "%s%s", types, rows.cells[0][0]);
    return true;
}

bool chunk_reader_open(void *reader, Chunk *chunk, Error *error)
{
    ChunkReader *own = reader;
    TableName name = {chunk->table.schema, chunk->table.name};
    Description *description = chunk->table.own = &own->description;
    own->task = arena_format(chunk->arena, "read the table %s.%s", name.database, name.table);
    if (!visibility_begin(&own->server, own->round.options, name,
                          &own->assembler->position.delivered, &own->window->start, error) ||
        !hold(own, chunk, name, error) ||
        !catalog_describe(&own->server, chunk->arena, name, description, error))
        return false;
    own->key = chunk_query_key(chunk, description);
    chunk->table.row_estimate = description->row_estimate;
    chunk->changes_are_whole = own->server.logs_whole_rows && description->key_count > 0;
    if (chunk->is_blocking)
        log_place_copy(&own->window->end, &own->window->start.place);
    if (own->key.count > 0)
        return find_version(own, chunk, name, error);
    return !chunk->surrogate_key ||
           FAIL(error, ERROR_CONFIG, SURROGATE_KEY_IS_UNFIT, chunk->surrogate_key);
}

bool chunk_reader_end(void *reader, Error *error)
{
    return client_execute(((ChunkReader *)reader)->server.client, "end a chunk", "COMMIT", error);
}

bool chunk_reader_find_key(void *reader, const Chunk *chunk, int64_t offset, json_object **key,
                           Error *error)
{
    ChunkReader *own = reader;
    Rows rows;
    if (!client_query(own->server.client, chunk->arena, own->task,
                      chunk_query_bound(chunk, own->key, offset), &rows, error))
        return client_explain_statement(own->server.client, own->task, error);
    *key = rows.count > 0 ? json_object_new_array() : NULL;
    char *rest = *key ? arena_copy_text(chunk->arena, rows.cells[0][0]) : NULL;
    for (const char *part; (part = strsep(&rest, ","));)
        json_object_array_add(*key, json_object_new_string(part));
    return true;
}

/* An engine without transactions shows its rows as they are, so the window lasts the reading. */
bool chunk_reader_read(void *reader, const Chunk *chunk, PartHandler *handle, void *context,
                       Error *error)
{
    ChunkReader *own = reader;
    LogPoint end = {0};
    own->reader->condition = chunk_query_condition(chunk, own->key);
    bool read = snapshot_reader_read(own->reader, &(Part){.table = &chunk->table}, handle, context,
                                     error) &&
                server_find_end(&own->server, &end, error);
    if (read)
        log_place_copy(&own->window->end, &end.place);
    gtid_set_free(&end.gtids);
    return read;
}
