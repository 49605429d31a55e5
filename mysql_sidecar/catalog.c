#include "catalog.h"

#include "core/digits.h"
#include "core/selection.h"
#include "runtime/census.h"
#include "runtime/system.h"
#include "tokenizer.h"

#include <ctype.h>
#include <stdlib.h>

static const char TASK[] = "read the catalog";

/* MariaDB sorts names that differ only in letter case as equal. */
static const char LIST_TABLES[] =
    "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE NOT LIKE "
    "'%VIEW' ORDER BY 1, CAST(TABLE_SCHEMA AS BINARY), 2, CAST(TABLE_NAME AS BINARY)";

static bool is_passed_over(const Options *options, const char *database)
{
    static const char *const built_in[] = {"mysql", "sys", "performance_schema",
                                           "information_schema"};
    for (size_t i = 0; options->ignore_builtin_tables && i < COUNT_OF(built_in); i++)
        if (strcmp(database, built_in[i]) == 0)
            return true;
    return false;
}

Match catalog_has_database(const Options *options, const char *database, Error *error)
{
    if (is_passed_over(options, database))
        return MATCH_NO;
    return patterns_admit(&options->schema_include, &options->schema_exclude, database, HEAP,
                          error);
}

Match catalog_has_table(const Options *options, TableName name, Error *error)
{
    Arena scratch = {.allocator = HEAP};
    Match match = is_passed_over(options, name.database)
                      ? MATCH_NO
                      : selection_has_table(options, name.database, name.table, &scratch, error);
    arena_free(&scratch);
    return match;
}

Match catalog_has_ddl_of(const Options *options, TableName name, Error *error)
{
    if (!options->include_schema_changes)
        return MATCH_NO;
    if (options->only_captured_tables_ddl)
        return *name.table ? catalog_has_table(options, name, error) : MATCH_NO;
    return options->only_captured_databases_ddl
               ? catalog_has_database(options, name.database, error)
               : MATCH_YES;
}

bool catalog_list(Server *server, const Options *options, TableFilter *filter, Arena *arena,
                  TableName **names, size_t *count, Error *error)
{
    Rows rows;
    *count = 0;
    if (!client_query(server->client, arena, TASK, LIST_TABLES, &rows, error))
        return false;
    *names = ARENA_NEW(arena, TableName, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        TableName name = {rows.cells[i][0], rows.cells[i][1]};
        Match match =
            is_passed_over(options, name.database) ? MATCH_NO : filter(options, name, error);
        if (match == MATCH_FAILED)
            return false;
        if (match == MATCH_YES)
            (*names)[(*count)++] = name;
    }
    return true;
}

bool catalog_take_census(Server *server, const Options *options, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Census *census = census_new(&arena, options);
    Rows tables;
    Rows columns = {0};
    bool read = client_query(server->client, &arena, TASK, LIST_TABLES, &tables, error) &&
                (!census_needs_columns(census) ||
                 client_query(server->client, &arena, TASK,
                              "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM "
                              "information_schema.COLUMNS",
                              &columns, error));
    for (size_t i = 0; i < tables.count; i++)
        if (!is_passed_over(options, tables.cells[i][0]))
            census_add_table(census, tables.cells[i][0], tables.cells[i][1]);
    for (size_t i = 0; i < columns.count; i++)
        if (!is_passed_over(options, columns.cells[i][0]))
            census_add_column(census, columns.cells[i][0], columns.cells[i][1],
                              columns.cells[i][2]);
    bool passed = read && census_report(census, error);
    arena_free(&arena);
    return passed;
}

static bool holds_bytes(const DescribedColumn *column)
{
    return !declared_type_is(column->type, "enum") && !declared_type_is(column->type, "set") &&
           (strstr(column->type, "binary(") || strstr(column->type, "blob"));
}

/* MySQL shows a literal bare and marks an expression in `extra`. MariaDB shows either as SQL. */
static void read_default(const Server *server, Arena *arena, const char *shown, const char *extra,
                         DescribedColumn *column)
{
    bool is_mysql_expression = !server->is_mariadb && strstr(extra, "DEFAULT_GENERATED");
    Tokenizer words = tokenizer_on(bytes_of_text(shown), 0);
    Token first = words.token;
    if ((server->is_mariadb || is_mysql_expression) && token_is(first, "current_timestamp")) {
        column->defaults_to_now = strspn(words.at, "(0123456789)") == strlen(words.at);
    } else if (is_mysql_expression) {
        return;
    } else if (declared_type_is(column->type, "bit")
                   ? *shown == 'b'
                   : holds_bytes(column) && (*shown == 'x' || *shown == '0')) {
        /* b'101', x'6162' or 0x6162 */
        column->default_text =
            arena_copy(arena, shown + strnlen(shown, 2), strcspn(shown + strnlen(shown, 2), "'"));
    } else if (!server->is_mariadb ||
               ((isdigit((unsigned char)*shown) || *shown == '-') && !strpbrk(shown, " ("))) {
        column->default_text = shown;
    } else if (first.kind == TOKEN_STRING && !*words.at) {
        Bytes value = token_value(arena, first);
        column->default_text = holds_bytes(column) ? bytes_to_hex(arena, value) : value.data;
    }
}

/* The catalog keeps text of three bytes a character, and cuts bytes at a NUL. A default that may
 * have suffered is asked of the table itself; where that gives no answer, the catalog's stands. */
static void correct_default(Server *server, Arena *arena, TableName name, DescribedColumn *column)
{
    bool is_bytes = holds_bytes(column);
    if (!is_bytes && !strchr(column->default_text, '?'))
        return;
    const char *query = arena_format(
        arena, "SELECT %s(DEFAULT(t.%s)) FROM (SELECT 1) one LEFT JOIN %s t ON FALSE",
        is_bytes ? "HEX" : "", name_quoted(arena, column->name), table_name_quoted(arena, name));
    Rows rows;
    if (client_query(server->client, arena, TASK, query, &rows, &(Error){0}) && rows.count > 0 &&
        rows.cells[0][0])
        column->default_text = rows.cells[0][0];
}

/* Returns a column of the key that the server treats as the primary one, or NULL. */
static const char *read_columns(Server *server, Arena *arena, TableName name, Rows rows,
                                Description *description)
{
    enum { NAME = 1, TYPE, NULLABLE, DEFAULT, EXTRA, CHARSET, KEY, COMMENT };
    const char *promoted_key = NULL;
    for (size_t i = 0; i < rows.count; i++) {
        const char *const *row = rows.cells[i];
        DescribedColumn *column =
            ARENA_PUSH(arena, description->columns, description->column_count);
        *column = (DescribedColumn){
            .name = row[NAME],
            .type = row[TYPE],
            .charset = row[CHARSET],
            .comment = row[COMMENT],
            .nullable = *row[NULLABLE] == 'Y',
            .auto_increments = strstr(row[EXTRA], "auto_increment") != NULL,
            .updates_to_now = strcasestr(row[EXTRA], "on update") != NULL,
        };
        if (row[DEFAULT])
            read_default(server, arena, row[DEFAULT], row[EXTRA], column);
        if (column->default_text)
            correct_default(server, arena, name, column);
        if (row[KEY] && strcmp(row[KEY], "PRI") == 0)
            promoted_key = row[NAME];
    }
    return promoted_key;
}

/* The primary key; else the unique key that the server treats as one, which has `promoted_key`;
 * else any unique key of columns that are all NOT NULL. */
static void read_key(Arena *arena, Rows rows, const char *promoted_key, Description *description)
{
    enum { INDEX = 1, COLUMN, IS_SORTED };
    int best_rank = 0;
    for (size_t start = 0, end = 0; start < rows.count; start = end) {
        const char **columns = ARENA_NEW(arena, const char *, rows.count - start);
        int rank = strcmp(rows.cells[start][INDEX], "PRIMARY") == 0 ? 4 : 1;
        bool is_required = true;
        for (; end < rows.count && strcmp(rows.cells[end][INDEX], rows.cells[start][INDEX]) == 0;
             end++) {
            const DescribedColumn *column =
                rows.cells[end][COLUMN] ? description_find(description, rows.cells[end][COLUMN])
                                        : NULL;
            is_required = is_required && column && !column->nullable;
            rank += column && column->name == promoted_key;
            columns[end - start] = rows.cells[end][COLUMN];
        }
        if (is_required && rank > best_rank) {
            best_rank = rank;
            description->key = columns;
            description->key_count = end - start;
            description->key_is_logged = rank > 1;
            description->key_is_sorted = rank > 1 && *rows.cells[start][IS_SORTED] == '1';
        }
    }
}

static void read_table(Rows rows, Description *description)
{
    enum { TYPE = 1, CHARSET, COMMENT, CREATED, ROW_ESTIMATE };
    const char *const *row = rows.cells[0];
    description->kind = strcmp(row[TYPE], "SYSTEM VERSIONED") == 0 ? TABLE_VERSIONED
                        : strcmp(row[TYPE], "SEQUENCE") == 0       ? TABLE_SEQUENCE
                                                                   : TABLE_ORDINARY;
    description->charset = row[CHARSET];
    description->comment = row[COMMENT];
    description->created = row[CREATED];
    description->row_estimate = strtoll(row[ROW_ESTIMATE], NULL, 10);
}

enum { OF_TABLES, OF_COLUMNS, OF_KEYS, QUESTION_COUNT };

static const char *const QUESTIONS[QUESTION_COUNT] = {
    "SELECT TABLE_NAME, TABLE_TYPE, SUBSTRING_INDEX(TABLE_COLLATION, '_', 1), "
    "NULLIF(TABLE_COMMENT, ''), IFNULL(CREATE_TIME, ''), IFNULL(TABLE_ROWS, 0) "
    "FROM information_schema.TABLES WHERE %s AND TABLE_TYPE NOT LIKE '%%VIEW'",
    "SELECT TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, IS_NULLABLE, COLUMN_DEFAULT, IFNULL(EXTRA, ''), "
    "CHARACTER_SET_NAME, COLUMN_KEY, NULLIF(COLUMN_COMMENT, '') "
    "FROM information_schema.COLUMNS WHERE %s ORDER BY ORDINAL_POSITION",
    "SELECT TABLE_NAME, INDEX_NAME, COLUMN_NAME, SUB_PART IS NULL AND INDEX_TYPE = 'BTREE' "
    "FROM information_schema.STATISTICS WHERE %s AND NON_UNIQUE = 0 "
    "ORDER BY INDEX_NAME, SEQ_IN_INDEX",
};

static Rows rows_of(Arena *scratch, Rows all, const char *table)
{
    Rows own = {0};
    for (size_t i = 0; i < all.count; i++)
        if (strcmp(all.cells[i][0], table) == 0)
            memcpy(ARENA_PUSH(scratch, own.cells, own.count), all.cells[i], sizeof *own.cells);
    return own;
}

/* MariaDB would look for only one of `a` and `A` if the list had no third name. */
static const char *filter_for(Server *server, Arena *arena, const TableName *names, size_t count)
{
    ByteBuffer filter = {.allocator = HEAP};
    buffer_format(&filter, "TABLE_SCHEMA = %s AND TABLE_NAME %s",
                  client_literal(server->client, arena, names->database),
                  count == 1 ? "= (" : "IN ('',");
    for (size_t i = 0; i < count; i++)
        buffer_format(&filter, "%s%c", client_literal(server->client, arena, names[i].table),
                      i + 1 < count ? ',' : ')');
    return buffer_move_to(&filter, arena).data;
}

size_t catalog_describe_some(Server *server, Arena *arena, const TableName *names, size_t count,
                             Description *descriptions, Error *error)
{
    size_t taken = 1;
    while (taken < count && taken < CATALOG_BATCH_MAX &&
           strcmp(names[taken].database, names->database) == 0)
        taken++;
    Arena scratch = {.allocator = HEAP};
    const char *filter = filter_for(server, &scratch, names, taken);
    Rows answers[QUESTION_COUNT];
    for (int i = 0; i < QUESTION_COUNT && taken > 0; i++)
        if (!client_query(server->client, arena, TASK, arena_format(&scratch, QUESTIONS[i], filter),
                          &answers[i], error))
            taken = 0;
    for (size_t i = 0; i < taken; i++, arena_reset(&scratch)) {
        /* A name by itself may be from a statement, in another letter case than the catalog's. */
        Rows own[QUESTION_COUNT];
        for (int of = 0; of < QUESTION_COUNT; of++)
            own[of] = taken == 1 ? answers[of] : rows_of(&scratch, answers[of], names[i].table);
        Description *description = &descriptions[i];
        *description = (Description){0};
        if (own[OF_TABLES].count == 0)
            continue;
        read_table(own[OF_TABLES], description);
        read_key(arena, own[OF_KEYS],
                 read_columns(server, arena, names[i], own[OF_COLUMNS], description), description);
    }
    arena_free(&scratch);
    return taken;
}

bool catalog_describe(Server *server, Arena *arena, TableName name, Description *description,
                      Error *error)
{
    return catalog_describe_some(server, arena, &name, 1, description, error) == 1;
}

/* DDL is in the log before it shows in the catalog. It is no failure that the table is gone. */
static bool wait_for_table(Server *server, Arena *arena, TableName name, bool is_captured,
                           bool *is_free, Error *error)
{
    enum { ERROR_LOCK_WAIT_TIMEOUT = 1205 };
    const char *select = is_captured          ? "SELECT"
                         : server->is_mariadb ? "SET STATEMENT lock_wait_timeout = 1 FOR SELECT"
                                              : "SELECT /*+ SET_VAR(lock_wait_timeout = 1) */";
    const char *query =
        arena_format(arena, "%s 1 FROM %s LIMIT 0", select, table_name_quoted(arena, name));
    Error refusal;
    *is_free = client_execute(server->client, TASK, query, &refusal) ||
               mysql_errno(server->client) != ERROR_LOCK_WAIT_TIMEOUT;
    return (!client_is_lost(server->client) && (*is_free || !is_captured)) ||
           FAIL(error, ERROR_TRANSIENT, "Table %s.%s: %s", name.database, name.table,
                refusal.message);
}

bool catalog_describe_at_end(Server *server, Arena *arena, TableName name, bool is_captured,
                             Description *description, LogPlace *end, Error *error)
{
    bool is_free;
    *description = (Description){0};
    if (!client_execute(server->client, TASK, "START TRANSACTION READ ONLY", error) ||
        !wait_for_table(server, arena, name, is_captured, &is_free, error))
        return false;
    LogPoint point = {0};
    bool described = (!is_free || catalog_describe(server, arena, name, description, error)) &&
                     server_find_end(server, &point, error) &&
                     client_execute(server->client, TASK, "COMMIT", error);
    *end = point.place;
    gtid_set_free(&point.gtids);
    return described;
}
