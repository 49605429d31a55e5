#include "tables.h"

#include "../relay_protocol.h"
#include "core/selection.h"
#include "runtime/census.h"
#include "runtime/system.h"

#include <strings.h>

#define USER_TABLES \
    "FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace " \
    "WHERE c.oid >= 16384 AND c.relpersistence = 'p' AND c.relkind IN ('r', 'p')"

#define NAME_OF(oid) \
    "(SELECT nspname, relname FROM pg_class JOIN pg_namespace s ON s.oid = relnamespace WHERE " \
    "pg_class.oid = " oid ")"

enum { SCHEMA, TABLE, KIND, IDENTITY, QUOTED, ROOT_SCHEMA, ROOT_TABLE, IS_PUBLISHED, OID };

static const char TASK[] = "list the tables";

/* `publication` is NULL unless it is followed. */
static PGresult *list_tables(PGconn *connection, const char *publication, Error *error)
{
    return connection_query_about(
        connection, TASK,
        "WITH followed AS (SELECT relid FROM pg_publication, "
        "pg_get_publication_tables(pubname::text) WHERE pubname = %s) "
        "SELECT t.nspname, t.relname, relkind, CASE relreplident WHEN 'd' THEN 'DEFAULT' "
        "WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' ELSE (SELECT 'USING INDEX ' || "
        "quote_ident(i.relname) FROM pg_index x JOIN pg_class i ON i.oid = x.indexrelid WHERE "
        "x.indrelid = t.oid AND x.indisreplident) END, quote_ident(t.nspname) || '.' || "
        "quote_ident(t.relname), "
        "root.nspname, root.relname, t.oid IN (TABLE followed) OR EXISTS (SELECT FROM "
        "pg_partition_ancestors(t.oid) a WHERE a.relid::oid IN (TABLE followed)), t.oid "
        "FROM (SELECT c.oid, nspname, relname, relkind, relreplident " USER_TABLES
        ") t, LATERAL " NAME_OF(
            "coalesce(pg_partition_root(t.oid), t.oid)") " root ORDER BY 6, 7, 1, 2",
        publication ? publication : "", error);
}

static bool find_naming(PGconn *connection, const Options *options, const char *publication,
                        bool *by_root, Error *error)
{
    PGresult *found = connection_query_about(
        connection, TASK, "SELECT FROM pg_publication WHERE pubviaroot AND pubname = %s",
        publication ? publication : "", error);
    bool asked = found != NULL;
    *by_root = options->via_partition_root || PQntuples(found) > 0;
    PQclear(found);
    return asked;
}

static bool is_hidden(const Options *options, const char *name)
{
    bool hidden = patterns_match(&options->column_exclude, name, HEAP, &(Error){0}) == MATCH_YES;
    for (size_t i = 0; i < options->masks.count && !hidden; i++)
        hidden =
            patterns_match(&options->masks.items[i].columns, name, HEAP, &(Error){0}) == MATCH_YES;
    return hidden;
}

/* Rules go by the name that records have, so one for another table of the same tree hides nothing.
 */
static bool check_hidden_columns(PGconn *connection, const Options *options, bool by_root,
                                 Arena *arena, Error *error)
{
    enum { LEAF = 0, ANCESTOR = 2, COLUMN = 4 };
    if (options->defaults == DEFAULTS_DEBEZIUM ||
        options->column_exclude.count + options->masks.count == 0)
        return true;
    PGresult *pairs = connection_query_about(
        connection, TASK,
        "SELECT t.nspname, t.relname, above.*, attname FROM (SELECT c.oid, nspname, "
        "relname " USER_TABLES " AND relkind = 'r' AND relispartition) t JOIN pg_attribute ON "
        "attrelid = t.oid AND attnum > 0 AND NOT attisdropped, "
        "pg_partition_ancestors(t.oid) a, LATERAL " NAME_OF(
            "a.relid") " above "
                       "WHERE a.relid <> t.oid AND (NOT %s::bool OR a.relid = "
                       "pg_partition_root(t.oid))",
        by_root ? "true" : "false", error);
    int named = by_root ? ANCESTOR : LEAF;
    int other = by_root ? LEAF : ANCESTOR;
    bool passed = pairs != NULL;
    for (int i = 0; i < PQntuples(pairs) && passed; i++, arena_reset(arena)) {
        const char *schema = PQgetvalue(pairs, i, named);
        const char *table = PQgetvalue(pairs, i, named + 1);
        const char *column = PQgetvalue(pairs, i, COLUMN);
        const char *meant = arena_format(arena, "%s.%s.%s", PQgetvalue(pairs, i, other),
                                         PQgetvalue(pairs, i, other + 1), column);
        const char *sent = arena_format(arena, "%s.%s.%s", schema, table, column);
        if (is_hidden(options, meant) && !is_hidden(options, sent) &&
            selection_has_table(options, schema, table, arena, error) == MATCH_YES)
            passed = FAIL(error, ERROR_CONFIG,
                          "A mask or column.exclude.list hides %s, but its values would be sent as "
                          "%s. Make the pattern match that too.",
                          meant, sent);
    }
    PQclear(pairs);
    return passed;
}

static bool count_columns(PGconn *connection, Census *census, Error *error)
{
    PGresult *columns = connection_query(
        connection, TASK,
        "SELECT nspname, relname, attname FROM pg_attribute JOIN (SELECT c.oid, n.nspname, "
        "c.relname " USER_TABLES ") t ON attrelid = t.oid WHERE attnum > 0 AND NOT attisdropped",
        error);
    if (!columns)
        return false;
    for (int i = 0; i < PQntuples(columns); i++)
        census_add_column(census, PQgetvalue(columns, i, SCHEMA), PQgetvalue(columns, i, TABLE),
                          PQgetvalue(columns, i, 2));
    PQclear(columns);
    return true;
}

bool tables_take_census(PGconn *connection, const Options *options, const char *publication,
                        Error *error)
{
    Arena arena = {.allocator = HEAP};
    bool by_root;
    bool is_sound = find_naming(connection, options, publication, &by_root, error) &&
                    check_hidden_columns(connection, options, by_root, &arena, error);
    Census *census = census_new(&arena, options);
    PGresult *tables = is_sound ? list_tables(connection, publication, error) : NULL;
    for (int i = 0; i < PQntuples(tables); i++)
        if (by_root || *PQgetvalue(tables, i, KIND) == 'r')
            census_add_table(census, PQgetvalue(tables, i, SCHEMA), PQgetvalue(tables, i, TABLE));
    for (int i = 0; publication && i < PQntuples(tables); i++)
        if (*PQgetvalue(tables, i, IS_PUBLISHED) != 't' &&
            signal_options_name_table(&options->signals, PQgetvalue(tables, i, SCHEMA),
                                      PQgetvalue(tables, i, TABLE)))
            log_line("No signal comes from the signal table until it is added to the publication "
                     "\"%s\", with ALTER PUBLICATION.",
                     publication);
    bool passed = tables &&
                  (!census_needs_columns(census) || count_columns(connection, census, error)) &&
                  census_report(census, error);
    PQclear(tables);
    arena_free(&arena);
    return passed;
}

bool tables_list_captured(PGconn *connection, const Options *options, const char *publication,
                          Arena *arena, SnapshotTable **captured, size_t *count, Error *error)
{
    bool by_root;
    PGresult *tables = find_naming(connection, options, publication, &by_root, error)
                           ? list_tables(connection, publication, error)
                           : NULL;
    Match match = tables ? MATCH_NO : MATCH_FAILED;
    *captured = NULL;
    *count = 0;
    for (int i = 0; i < PQntuples(tables) && match != MATCH_FAILED; i++) {
        if (*PQgetvalue(tables, i, KIND) != 'r' ||
            (publication && *PQgetvalue(tables, i, IS_PUBLISHED) != 't'))
            continue;
        SnapshotTable table = {
            arena_copy_text(arena, PQgetvalue(tables, i, OID)),
            arena_copy_text(arena, PQgetvalue(tables, i, by_root ? ROOT_SCHEMA : SCHEMA)),
            .name = arena_copy_text(arena, PQgetvalue(tables, i, by_root ? ROOT_TABLE : TABLE))};
        match = options->ignore_builtin_tables && table_is_built_in(table.schema, table.name)
                    ? MATCH_NO
                    : selection_has_table(options, table.schema, table.name, arena, error);
        if (match == MATCH_YES)
            *ARENA_PUSH(arena, *captured, *count) = table;
    }
    PQclear(tables);
    return match != MATCH_FAILED;
}

static bool find_rule(const Options *options, const char *schema, const char *table, Arena *arena,
                      const TableRule **found, Error *error)
{
    const TableRules *rules = &options->database.identities;
    const char *name = arena_format(arena, "%s.%s", schema, table);
    Match captured = selection_has_table(options, schema, table, arena, error);
    for (size_t i = 0; i < rules->count && captured == MATCH_YES; i++) {
        Match match = patterns_match(&rules->items[i].tables, name, HEAP, error);
        if (match == MATCH_FAILED)
            return false;
        if (match == MATCH_YES && *found)
            return FAIL(
                error, ERROR_CONFIG,
                "replica.identity.autoset.values: two entries match the table %s. Keep one.", name);
        if (match == MATCH_YES)
            *found = &rules->items[i];
    }
    return captured != MATCH_FAILED;
}

/* As the catalog spells it. An index's name is read as in SQL, and never as more than a name. */
static const char *spell_identity(PGconn *connection, const char *setting, Arena *arena,
                                  Error *error)
{
    static const char index[] = "index ";
    if (!text_starts_with_any_case(setting, index))
        return strcasecmp(setting, "full") == 0      ? "FULL"
               : strcasecmp(setting, "nothing") == 0 ? "NOTHING"
                                                     : "DEFAULT";
    PGresult *name = connection_query_about(connection, "read replica.identity.autoset.values",
                                            "SELECT quote_ident((parse_ident(%s))[1])",
                                            setting + strlen(index), error);
    const char *spelled =
        name ? arena_format(arena, "USING INDEX %s", PQgetvalue(name, 0, 0)) : NULL;
    PQclear(name);
    return spelled;
}

/* A change needs a lock that would queue the application behind it, so it does not wait long. */
static bool set_identity(PGconn *connection, const Options *options, const PGresult *tables,
                         int row, bool by_root, Arena *arena, Error *error)
{
    const TableRule *rule = NULL;
    if (!find_rule(options, PQgetvalue(tables, row, by_root ? ROOT_SCHEMA : SCHEMA),
                   PQgetvalue(tables, row, by_root ? ROOT_TABLE : TABLE), arena, &rule, error))
        return false;
    const char *identity = rule ? spell_identity(connection, rule->setting, arena, error) : NULL;
    if (!identity || strcmp(identity, PQgetvalue(tables, row, IDENTITY)) == 0)
        return !rule || identity;
    const char *statement = arena_format(arena, "ALTER TABLE %s REPLICA IDENTITY %s",
                                         PQgetvalue(tables, row, QUOTED), identity);
    log_line("replica.identity.autoset.values: %s", statement);
    return connection_execute(connection, "apply replica.identity.autoset.values",
                              arena_format(arena, "SET LOCAL lock_timeout = '5s'; %s", statement),
                              error);
}

bool tables_set_identities(PGconn *connection, const Options *options, const char *publication,
                           Error *error)
{
    if (options->database.identities.count == 0)
        return true;
    Arena arena = {.allocator = HEAP};
    bool by_root;
    PGresult *tables = find_naming(connection, options, publication, &by_root, error)
                           ? list_tables(connection, publication, error)
                           : NULL;
    bool done = tables != NULL;
    for (int i = 0; i < PQntuples(tables) && done; i++, arena_reset(&arena))
        done = (publication && *PQgetvalue(tables, i, IS_PUBLISHED) != 't') ||
               set_identity(connection, options, tables, i, by_root, &arena, error);
    PQclear(tables);
    arena_free(&arena);
    return done;
}
