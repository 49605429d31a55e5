#include "stand_in_server.h"

#include "mysql_sidecar/catalog.h"
#include "mysql_sidecar/lookahead.h"
#include "support.h"

Charsets *stand_in_charsets(void)
{
    static Charsets charsets;
    if (!charsets.by_collation)
        REQUIRE(charsets_load(&charsets, NULL, &(Error){0}));
    return &charsets;
}

/* The two client libraries give it different types. */
__typeof__(mysql_get_server_info(NULL)) mysql_get_server_info(MYSQL *mysql)
{
    return "8.4.0";
}

static void add_row(Arena *arena, Rows *rows, const char *const cells[3])
{
    memcpy(ARENA_PUSH(arena, rows->cells, rows->count), cells, 3 * sizeof *cells);
}

bool client_query(MYSQL *client, Arena *arena, const char *task, const char *query, Rows *rows,
                  Error *error)
{
    static const char *const collations[][3] = {
        {"11", "ascii", "1"},    {"63", "binary", "1"},  {"8", "latin1", "1"},
        {"13", "sjis", "2"},     {"35", "ucs2", "2"},    {"12", "ujis", "3"},
        {"54", "utf16", "4"},    {"56", "utf16le", "4"}, {"60", "utf32", "4"},
        {"33", "utf8mb3", "3"},  {"45", "utf8mb4", "4"}, {"46", "utf8mb4", "4"},
        {"255", "utf8mb4", "4"},
    };
    *rows = (Rows){0};
    for (size_t i = 0; strstr(query, "MAXLEN") && i < COUNT_OF(collations); i++)
        add_row(arena, rows, collations[i]);
    /* A byte past these starts a longer character, or is none. */
    for (int byte = 0; strstr(query, "USING utf32") && byte < 0xf8; byte++)
        add_row(arena, rows,
                (const char *[]){arena_format(arena, "%X", byte),
                                 arena_format(arena, "%X", byte < 0x80 ? byte : byte << 8), NULL});
    return true;
}

const char *client_literal(MYSQL *client, Arena *arena, const char *text)
{
    return "''";
}

bool catalog_describe(Server *server, Arena *arena, TableName name, Description *description,
                      Error *error)
{
    static DescribedColumn columns[] = {
        {"inet4", .type = "inet4"},       {"inet6", .type = "inet6"},
        {"uuid", .type = "uuid"},         {"time", .type = "time"},
        {"datetime", .type = "datetime"}, {"timestamp", .type = "timestamp"},
    };
    bool is_known = strcmp(name.table, "odd") == 0;
    *description =
        (Description){.columns = columns, .column_count = is_known ? COUNT_OF(columns) : 0};
    return true;
}

bool catalog_describe_at_end(Server *server, Arena *arena, TableName name, bool is_captured,
                             Description *description, LogPlace *end, Error *error)
{
    *end = (LogPlace){0};
    return catalog_describe(server, arena, name, description, error);
}

bool lookahead_find_definition(Server *server, TableName name, const LogPlace *place, Arena *arena,
                               Bytes *definition, Error *error)
{
    *definition = (Bytes){NULL, 0};
    return true;
}
