#include "snapshot_preface.h"

#include "catalog.h"
#include "core/notices.h"
#include "declaration.h"
#include "runtime/system.h"
#include "source_block.h"

static const char TASK[] = "describe the tables";

typedef struct Writing {
    Server *server;
    Encoder *encoder;
    SourceBlock source;
    Arena arena;
    ByteBuffer *out;
} Writing;

static void put(Writing *writing, TableName name, SchemaChange change)
{
    change.table_name = name.table;
    change.is_made_up = true;
    notices_put_schema_change(writing->encoder, name.database, name.table, &change,
                              writing->source.cells, writing->out);
}

static bool put_settings(Writing *writing, Error *error)
{
    Rows rows;
    if (!client_query(writing->server->client, &writing->arena, TASK,
                      "SELECT CONCAT('SET character_set_server=', @@character_set_server, ', "
                      "collation_server=', @@collation_server)",
                      &rows, error))
        return false;
    put(writing, (TableName){"", NULL}, (SchemaChange){.ddl = rows.cells[0][0]});
    return true;
}

static bool put_database(Writing *writing, const char *database, Error *error)
{
    Arena *arena = &writing->arena;
    MYSQL *client = writing->server->client;
    Rows rows;
    if (!client_query(client, arena, TASK,
                      arena_format(arena,
                                   "SELECT CONCAT(' CHARSET ', DEFAULT_CHARACTER_SET_NAME, ' "
                                   "COLLATE ', DEFAULT_COLLATION_NAME) "
                                   "FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = %s",
                                   client_literal(client, arena, database)),
                      &rows, error))
        return false;
    TableName name = {database, NULL};
    const char *quoted = name_quoted(arena, database);
    put(writing, name,
        (SchemaChange){.ddl = arena_format(arena, "DROP DATABASE IF EXISTS %s", quoted)});
    put(writing, name,
        (SchemaChange){.ddl = arena_format(arena, "CREATE DATABASE %s%s", quoted,
                                           rows.count ? rows.cells[0][0] : "")});
    put(writing, name, (SchemaChange){.ddl = arena_format(arena, "USE %s", quoted)});
    return true;
}

/* A table that is not read may be gone by now, or hidden. */
static bool put_table(Writing *writing, TableName name, const Description *description,
                      Error *error)
{
    Arena *arena = &writing->arena;
    Server *server = writing->server;
    Rows rows;
    Error refusal;
    if (!client_query(server->client, arena, TASK,
                      arena_format(arena, "SHOW CREATE TABLE %s", table_name_quoted(arena, name)),
                      &rows, &refusal))
        return !client_is_lost(server->client) || FAIL(error, refusal.kind, "%s", refusal.message);
    DeclaredTable declared = declaration_of(
        arena, description,
        (Dialect){server->is_mariadb, writing->encoder->planner.options->include_comments});
    put(writing, name, (SchemaChange){.ddl = rows.cells[0][1], "CREATE", .table = &declared});
    return true;
}

static void mark_as_last(const Preface *preface, Writing *writing)
{
    if (preface->has_no_rows)
        encoder_set_marker(writing->encoder, "last");
}

static bool put_some_tables(Preface *preface, Writing *writing, size_t first, Error *error)
{
    const TableName *names = &preface->names[first];
    if ((first == 0 || strcmp(names[-1].database, names->database) != 0) &&
        !put_database(writing, names->database, error))
        return false;
    Description *descriptions = ARENA_NEW(&writing->arena, Description, CATALOG_BATCH_MAX);
    size_t taken = catalog_describe_some(writing->server, &writing->arena, names,
                                         preface->count - first, descriptions, error);
    for (size_t i = 0; i < taken; i++) {
        if (first + i + 1 == preface->count)
            mark_as_last(preface, writing);
        if (!put_table(writing, names[i], &descriptions[i], error))
            return false;
    }
    preface->step += taken;
    return taken > 0;
}

/* The settings, a DROP for each table, and then each database with its tables. */
static bool take_steps(Preface *preface, Writing *writing, Error *error)
{
    const Options *options = writing->encoder->planner.options;
    if (preface->step > preface->count)
        return put_some_tables(preface, writing, preface->step - preface->count - 1, error);
    size_t step = preface->step++;
    if (step == 0) {
        if (!catalog_list(writing->server, options, catalog_has_ddl_of, &preface->arena,
                          &preface->names, &preface->count, error))
            return false;
        if (preface->count == 0)
            mark_as_last(preface, writing);
        return !options->include_schema_changes || put_settings(writing, error);
    }
    TableName name = preface->names[step - 1];
    put(writing, name,
        (SchemaChange){.ddl = arena_format(&writing->arena, "DROP TABLE IF EXISTS %s",
                                           table_name_quoted(&writing->arena, name)),
                       "DROP"});
    return true;
}

bool preface_continue(Preface *preface, const Tables *tables, const LogPlace *place,
                      ByteBuffer *out, Error *error)
{
    Writing writing = {tables->descriptions->server, tables->encoder, .arena.allocator = HEAP,
                       .out = out};
    preface->arena.allocator = HEAP;
    source_block_for_snapshot(&writing.source, place, 0, tables->encoder);
    encoder_set_marker(tables->encoder, "true");
    bool sound = true;
    for (size_t start = out->length;
         sound && out->length == start && preface->step <= 2 * preface->count;)
        sound = take_steps(preface, &writing, error);
    arena_free(&writing.arena);
    return sound;
}

void preface_free(Preface *preface)
{
    arena_free(&preface->arena);
    *preface = (Preface){0};
}
