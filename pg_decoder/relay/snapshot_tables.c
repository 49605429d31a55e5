/* The catalog's tables are read as of the snapshot, while its functions answer as of now. Where the
 * two differ, DDL came in between. */
#include "snapshot_tables.h"

#include "core/selection.h"
#include "extension.h"
#include "runtime/system.h"

#include <stdlib.h>

static const char TASK[] = "list and lock the tables of the snapshot";

static bool is_true(const PGresult *result, int row, int column)
{
    return *PQgetvalue(result, row, column) == 't';
}

static const char *text_at(Round *round, const PGresult *result, int row, int column)
{
    return arena_copy_text(&round->arena, PQgetvalue(result, row, column));
}

static PGresult *query_tables(PGconn *connection, Round *round, const char *query, Error *error)
{
    ByteBuffer oids = {.allocator = HEAP};
    for (size_t i = 0; i < round->table_count; i++)
        buffer_format(&oids, "%s%s", i ? "," : "", round->tables[i].identity);
    const char *array = arena_format(&round->arena, "{%s}", buffer_text(&oids));
    buffer_free(&oids);
    return connection_query_with(connection, TASK, query, 1, &array, error);
}

bool snapshot_tables_hold(PGconn *connection, Round *round, Error *error)
{
    PGresult *result = query_tables(
        connection, round, "SELECT count(rowcast.hold(id)) FROM unnest($1::oid[]) id", error);
    bool held = result != NULL;
    PQclear(result);
    return held;
}

static bool choose_tables(PGconn *connection, const char *config, Round *round, Error *error)
{
    PGresult *all =
        connection_query_with(connection, TASK,
                              "SELECT id, schema, name, row_number() OVER (PARTITION BY schema, "
                              "name ORDER BY id) = 1 FROM rowcast.tables($1::text)",
                              1, &config, error);
    Match match = all ? MATCH_NO : MATCH_FAILED;
    for (int i = 0; i < PQntuples(all) && match != MATCH_FAILED; i++) {
        SnapshotTable table = {text_at(round, all, i, 0), text_at(round, all, i, 1),
                               .name = text_at(round, all, i, 2)};
        match = round_wants(round, &table, error);
        /* The user's statement reads all partitions of a root at once. */
        if (match == MATCH_YES && (!table.statement || is_true(all, i, 3)))
            *ARENA_PUSH(&round->arena, round->tables, round->table_count) = table;
    }
    PQclear(all);
    return match != MATCH_FAILED;
}

static bool check_rights(PGconn *connection, Round *round, Error *error)
{
    PGresult *fixes =
        query_tables(connection, round,
                     "SELECT DISTINCT fix FROM pg_class c, LATERAL (VALUES "
                     "(has_schema_privilege(relnamespace, 'USAGE'), format('GRANT USAGE ON SCHEMA "
                     "%s TO %I;', relnamespace::regnamespace, current_user)), "
                     "(has_any_column_privilege(oid, 'SELECT'), format('GRANT SELECT ON %s TO "
                     "%I;', oid::regclass, current_user)), "
                     "(NOT row_security_active(oid), format('ALTER ROLE %I BYPASSRLS; -- a policy "
                     "would hide rows of %s', current_user, oid::regclass))"
                     ") checks (passes, fix) WHERE oid = ANY ($1) AND NOT passes ORDER BY fix",
                     error);
    bool passed = fixes && PQntuples(fixes) == 0;
    if (fixes && !passed)
        error_set(error, ERROR_PERMANENT,
                  "The role cannot read all rows for the snapshot. Leave the tables out with "
                  "snapshot.include.collection.list, or run:");
    for (int i = 0; i < PQntuples(fixes); i++)
        error_add(error, ERROR_PERMANENT, "  %s", PQgetvalue(fixes, i, 0));
    PQclear(fixes);
    return passed;
}

/* The application needs the rest of the server's table of locks. */
static bool check_lock_count(PGconn *connection, const Round *round, Error *error)
{
    PGresult *room = connection_query(connection, TASK,
                                      "SELECT current_setting('max_locks_per_transaction')::bigint "
                                      "* (current_setting('max_connections')::int + "
                                      "current_setting('max_prepared_transactions')::int) * 3 / 4",
                                      error);
    if (!room)
        return false;
    size_t most = strtoull(PQgetvalue(room, 0, 0), NULL, 10);
    PQclear(room);
    return round->table_count * round->reader_count <= most ||
           FAIL(error, ERROR_CONFIG,
                "A snapshot of %zu tables with %zu threads needs more than the %zu locks that the "
                "server can spare. Lower "
                "snapshot.max.threads, or raise the server's max_locks_per_transaction.",
                round->table_count, round->reader_count, most);
}

enum { STATE_EXISTED, STATE_IS_INTACT, STATE_BLOCKS, STATE_ROWS, STATE_VERSION };

/* A range of blocks needs the right to read ctid, which grants on columns do not give. */
#define CAN_SPLIT "relam = 2 AND has_column_privilege(id, 'ctid', 'SELECT')"

/* To a snapshot, a table that was rewritten after it looks empty. One that was created after it has
 * all its rows in the stream. After a crash an update may move a row behind the bound, so its event
 * must be whole. */
static bool measure_tables(PGconn *connection, Round *round, Error *error)
{
    PGresult *states = query_tables(
        connection, round,
        "SELECT c.oid IS NOT NULL, relfilenode = pg_relation_filenode(id), CASE WHEN " CAN_SPLIT
        " THEN blocks ELSE 0 END, "
        "round(blocks * CASE WHEN relpages > 0 AND reltuples > 0 THEN reltuples / relpages ELSE 50 "
        "END)::bigint, "
        "CASE WHEN " LOGS_WHOLE_ROWS " THEN relfilenode END "
        "FROM unnest($1::oid[]) WITH ORDINALITY t (id, place) CROSS JOIN rowcast.hold(id) blocks "
        "LEFT JOIN pg_class c ON c.oid = id ORDER BY place",
        error);
    if (!states)
        return false;
    round->table_count = 0;
    for (int i = 0; i < PQntuples(states); i++) {
        if (!is_true(states, i, STATE_IS_INTACT)) {
            round->is_incomplete = round->is_incomplete || is_true(states, i, STATE_EXISTED) ||
                                   !round->options->snapshot.streams;
            continue;
        }
        SnapshotTable *table = &round->tables[round->table_count++];
        *table = round->tables[i];
        int64_t *blocks = table->own = ARENA_NEW(&round->arena, int64_t, 1);
        *blocks = strtoll(PQgetvalue(states, i, STATE_BLOCKS), NULL, 10);
        table->row_estimate = strtoll(PQgetvalue(states, i, STATE_ROWS), NULL, 10);
        table->version = PQgetisnull(states, i, STATE_VERSION) || *blocks == 0
                             ? NULL
                             : text_at(round, states, i, STATE_VERSION);
    }
    PQclear(states);
    return true;
}

/* Another table may have taken the name, with rows that were written under one that is not
 * captured. */
static bool find_renamed(PGconn *connection, Round *round, Error *error)
{
    PGresult *names = connection_query(connection, TASK,
                                       "SELECT nspname, relname FROM pg_class c JOIN pg_namespace "
                                       "n ON n.oid = relnamespace WHERE c.oid >= 16384 "
                                       "AND relkind IN ('r', 'p') AND relpersistence = 'p' AND "
                                       "format('%I.%I', nspname, relname) <> c.oid::regclass::text",
                                       error);
    Match match = names ? MATCH_NO : MATCH_FAILED;
    for (int i = 0; i < PQntuples(names) && match == MATCH_NO; i++)
        match = selection_has_table(round->options, PQgetvalue(names, i, 0),
                                    PQgetvalue(names, i, 1), &round->arena, error);
    round->is_incomplete = round->is_incomplete || match == MATCH_YES;
    PQclear(names);
    return match != MATCH_FAILED;
}

bool snapshot_tables_list(PGconn *connection, const char *config, Round *round, Error *error)
{
    return choose_tables(connection, config, round, error) &&
           check_rights(connection, round, error) && check_lock_count(connection, round, error) &&
           snapshot_tables_hold(connection, round, error) &&
           measure_tables(connection, round, error) && find_renamed(connection, round, error);
}
