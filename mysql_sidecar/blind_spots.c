#include "blind_spots.h"

#include "catalog.h"
#include "runtime/system.h"
#include "tokenizer.h"

static const char TASK[] = "read the catalog";

static bool is_listed(Arena *arena, const char *list, const char *name)
{
    return strstr(arena_format(arena, ",%s,", list), arena_format(arena, ",%s,", name)) != NULL;
}

static bool check_filters(Server *server, const Options *options, Arena *arena, Error *error)
{
    LogFilters filters;
    if (!server_read_filters(server, arena, &filters, error))
        return false;
    /* The server ignores the second list where it has the first. */
    bool lists_logged = filters.logged && *filters.logged;
    const char *list = lists_logged ? filters.logged : filters.ignored;
    if (!list || !*list)
        return true;
    TableName *names;
    size_t count;
    if (!catalog_list(server, options, catalog_has_table, arena, &names, &count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (is_listed(arena, list, names[i].database) != lists_logged)
            return FAIL(error, ERROR_PERMANENT,
                        "The server's %s keeps the database %s out of the binlog. Change that, or "
                        "leave the database out with database.exclude.list.",
                        lists_logged ? "binlog_do_db" : "binlog_ignore_db", names[i].database);
    return true;
}

bool blind_spots_check_filters(Server *server, const Options *options, Error *error)
{
    Arena arena = {.allocator = HEAP};
    bool passed = check_filters(server, options, &arena, error);
    arena_free(&arena);
    return passed;
}

static bool has_cascade(const char *definition)
{
    Tokenizer words = tokenizer_on(bytes_of_text(definition), 0);
    for (; words.token.kind != TOKEN_END; tokenizer_advance(&words))
        if (tokenizer_accept(&words, "DELETE UPDATE") && token_is(words.token, "CASCADE SET"))
            return true;
    return false;
}

/* MariaDB hides its catalog of constraints from a user who may only read. */
static bool warn_of_cascade(Server *server, TableName name, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Rows rows;
    Error refusal;
    bool shown =
        client_query(server->client, &arena, TASK,
                     arena_format(&arena, "SHOW CREATE TABLE %s", table_name_quoted(&arena, name)),
                     &rows, &refusal);
    if (shown && rows.count > 0 && rows.cells[0][1] && has_cascade(rows.cells[0][1]))
        log_line("Table %s.%s has a foreign key that cascades. InnoDB leaves such changes out of "
                 "the binlog, so they are not captured.",
                 name.database, name.table);
    arena_free(&arena);
    return !client_is_lost(server->client) || FAIL(error, ERROR_TRANSIENT, "%s", refusal.message);
}

bool blind_spots_warn_of_cascades(Server *server, const Options *options, Error *error)
{
    Arena arena = {.allocator = HEAP};
    TableName *names;
    size_t count;
    bool read = catalog_list(server, options, catalog_has_table, &arena, &names, &count, error);
    for (size_t i = 0; read && i < count; i++)
        read = warn_of_cascade(server, names[i], error);
    arena_free(&arena);
    return read;
}

Match blind_spots_writes_elsewhere(Server *server, Arena *arena, TableName name, Error *error)
{
    const char *database = client_literal(server->client, arena, name.database);
    const char *table = client_literal(server->client, arena, name.table);
    const char *query = arena_format(arena,
                                     "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = "
                                     "%s AND TABLE_NAME = %s AND TABLE_TYPE = 'VIEW' "
                                     "UNION SELECT 1 FROM information_schema.TRIGGERS WHERE "
                                     "EVENT_OBJECT_SCHEMA = %s AND EVENT_OBJECT_TABLE = %s",
                                     database, table, database, table);
    Rows rows;
    if (!client_query(server->client, arena, TASK, query, &rows, error))
        return MATCH_FAILED;
    return rows.count > 0 ? MATCH_YES : MATCH_NO;
}
