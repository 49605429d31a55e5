#include "tables.h"

#include "core/selection.h"
#include "runtime/census.h"
#include "runtime/system.h"

#include <strings.h>

#define USER_TABLES \
    "FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace " \
    "WHERE c.oid >= 16384 AND c.relpersistence = 'p' AND c.relkind IN ('r', 'p')"

enum { SCHEMA, TABLE, KIND, IDENTITY, QUOTED };

static const char TASK[] = "list the tables";

static PGresult *list_tables(PGconn *connection, Error *error)
{
    return connection_query(
        connection, TASK,
        "SELECT n.nspname, c.relname, c.relkind, CASE c.relreplident WHEN 'd' THEN 'DEFAULT' "
        "WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' ELSE (SELECT 'USING INDEX ' || "
        "quote_ident(i.relname) FROM pg_index x JOIN pg_class i ON i.oid = x.indexrelid WHERE "
        "x.indrelid = c.oid AND x.indisreplident) END, format('%I.%I', n.nspname, "
        "c.relname) " USER_TABLES,
        error);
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

bool tables_take_census(PGconn *connection, const Options *options, bool has_roots, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Census *census = census_new(&arena, options);
    PGresult *tables = list_tables(connection, error);
    for (int i = 0; i < PQntuples(tables); i++)
        if (has_roots || *PQgetvalue(tables, i, KIND) == 'r')
            census_add_table(census, PQgetvalue(tables, i, SCHEMA), PQgetvalue(tables, i, TABLE));
    bool passed = tables &&
                  (!census_needs_columns(census) || count_columns(connection, census, error)) &&
                  census_report(census, error);
    PQclear(tables);
    arena_free(&arena);
    return passed;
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
                         int row, Arena *arena, Error *error)
{
    const TableRule *rule = NULL;
    if (!find_rule(options, PQgetvalue(tables, row, SCHEMA), PQgetvalue(tables, row, TABLE), arena,
                   &rule, error))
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

bool tables_set_identities(PGconn *connection, const Options *options, Error *error)
{
    if (options->database.identities.count == 0)
        return true;
    Arena arena = {.allocator = HEAP};
    PGresult *tables = list_tables(connection, error);
    bool done = tables != NULL;
    for (int i = 0; i < PQntuples(tables) && done; i++, arena_reset(&arena))
        done = set_identity(connection, options, tables, i, &arena, error);
    PQclear(tables);
    arena_free(&arena);
    return done;
}
