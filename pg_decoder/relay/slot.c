#include "slot.h"

#include "../relay_protocol.h"
#include "core/checksum.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <stdio.h>

enum { COMMAND_SIZE = 160 };
#define DUPLICATE_OBJECT "42710"

/* The two numbers that name the connector's advisory locks. */
static const char *lock_key(Arena *arena, const Options *options)
{
    const DatabaseOptions *database = &options->database;
    return arena_format(arena, "%" PRIu32 ", %" PRIu32,
                        checksum_of(bytes_of_text(options->name)) & INT32_MAX,
                        checksum_of(bytes_of_text(database->original_slot ? database->original_slot
                                                                          : database->slot_name)) &
                            INT32_MAX);
}

/* As one number, the key names another lock than the connector's own. */
bool slot_mark_reader(PGconn *connection, const Options *options, Error *error)
{
    Arena arena = {.allocator = HEAP};
    bool marked =
        connection_execute(connection, "set up the session",
                           arena_format(&arena,
                                        "SELECT pg_try_advisory_lock_shared(a::bigint << 32 | b) "
                                        "FROM (VALUES (%s)) key (a, b)",
                                        lock_key(&arena, options)),
                           error);
    arena_free(&arena);
    return marked;
}

/* Readers have no timeouts. Those of a frozen instance would hold up DDL, and all behind it. */
static void end_earlier_readers(PGconn *connection, Arena *arena, const Options *options)
{
    Error failure = {0};
    if (!connection_execute(
            connection, "end an earlier instance's sessions",
            arena_format(arena,
                         "SELECT pg_terminate_backend(pid) "
                         "FROM pg_locks JOIN pg_stat_activity USING (pid) "
                         "WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (%s, 1) "
                         "AND datname = current_database() AND usename = session_user",
                         lock_key(arena, options)),
            &failure))
        log_line("%s", failure.message);
}

/* The slot itself keeps others out only once it streams, and a snapshot may have none. The server
 * frees the lock when it gives the connection up, so it must not wait too long for a dead one. */
Claim slot_claim(PGconn *connection, const Options *options, Error *error)
{
    Arena arena = {.allocator = HEAP};
    PGresult *result = connection_query(
        connection, "take the connector's lock",
        arena_format(&arena,
                     "SELECT pg_try_advisory_lock(%s), "
                     "set_config(name, least(nullif(setting::int, 0), %" PRId64 ")::text, false), "
                     "set_config('tcp_keepalives_idle', '30', false), "
                     "set_config('tcp_keepalives_interval', '5', false) "
                     "FROM pg_settings WHERE name = 'wal_sender_timeout'",
                     lock_key(&arena, options), options->database.silence_timeout_ms),
        error);
    Claim claim = !result                            ? CLAIM_FAILED
                  : *PQgetvalue(result, 0, 0) == 't' ? CLAIM_GRANTED
                                                     : CLAIM_REFUSED;
    PQclear(result);
    if (claim == CLAIM_GRANTED)
        end_earlier_readers(connection, &arena, options);
    arena_free(&arena);
    return claim;
}

bool slot_create(PGconn *connection, const DatabaseOptions *options, Lsn *start, char *snapshot,
                 bool *is_absent, Error *error)
{
    static const char *const forms[2][2] = {
        {"NOEXPORT_SNAPSHOT", "EXPORT_SNAPSHOT"},
        {"(SNAPSHOT 'nothing', FAILOVER)", "(SNAPSHOT 'export', FAILOVER)"}};
    const char *name = options->slot_name;
    bool with_failover =
        options->failover_slot && PQserverVersion(connection) >= FIRST_WITH_FAILOVER_SLOTS;
    char command[COMMAND_SIZE];
    snprintf(command, sizeof command, "CREATE_REPLICATION_SLOT \"%s\"%s LOGICAL " PLUGIN_NAME " %s",
             name, options->only_looks ? " TEMPORARY" : "", forms[with_failover][snapshot != NULL]);
    log_line("creating the slot %s, which waits for open transactions to end", name);
    PGresult *result = PQexec(connection, command);
    bool created = PQresultStatus(result) == PGRES_TUPLES_OK;
    if (created)
        *start = lsn_parse(PQgetvalue(result, 0, 1));
    else
        connection_explain(connection, result, "create the slot", error);
    if (created && snapshot)
        snprintf(snapshot, SNAPSHOT_NAME_SIZE, "%s", PQgetvalue(result, 0, 2));
    *is_absent = result_has_state(result, "") && !result_has_state(result, DUPLICATE_OBJECT);
    PQclear(result);
    return created;
}

bool slot_enable_failover(PGconn *connection, const char *name, Error *error)
{
    char command[COMMAND_SIZE];
    snprintf(command, sizeof command, "ALTER_REPLICATION_SLOT \"%s\" (FAILOVER true)", name);
    return connection_execute(connection, "make the slot a failover slot", command, error);
}

bool slot_drop(PGconn *connection, const char *name, Error *error)
{
    char command[COMMAND_SIZE];
    snprintf(command, sizeof command, "DROP_REPLICATION_SLOT \"%s\" WAIT", name);
    return connection_execute(connection, "drop the slot", command, error);
}

const char *slot_plugin_config(Arena *arena, const Options *options, const WalPosition *position)
{
    ByteBuffer config = {.allocator = HEAP};
    Properties shaping = options_shaping_without(arena, options, "publication.name");
    if (position->follows_publication)
        properties_add(arena, &shaping,
                       (Property){"publication.name", options->database.publication_name, 0});
    properties_format(&config, &shaping);
    return buffer_move_to(&config, arena).data;
}

/* The server shows this command in pg_stat_activity, so it holds only what shapes the output. */
static void put_start_options(ByteBuffer *command, const Options *options,
                              const WalPosition *position)
{
    Arena arena = {.allocator = HEAP};
    Bytes config = bytes_of_text(slot_plugin_config(&arena, options, position));
    buffer_format(command,
                  "START_REPLICATION SLOT \"%s\" LOGICAL " LSN_FORMAT " (\"" PLUGIN_OPTION_RELAY
                  "\" '%d', \"" PLUGIN_OPTION_LAST_COMMIT "\" '%" PRIu64
                  "', \"" PLUGIN_OPTION_UNFINISHED "\" '%" PRIu64 " %" PRIu64
                  "', \"" PLUGIN_OPTION_CONFIG "\" '",
                  options->database.slot_name, LSN_PARTS(position->lsn), RELAY_PROTOCOL_VERSION,
                  position->last_commit, position->unfinished_commit, position->delivered_changes);
    /* Replication commands double a quote and know no backslash escapes, unlike SQL. */
    for (size_t i = 0; i < config.length; i++) {
        if (config.data[i] == '\'')
            buffer_put_byte(command, '\'');
        buffer_put_byte(command, config.data[i]);
    }
    buffer_put_byte(command, '\'');
    if (position->adopted.xid)
        buffer_format(command,
                      ", \"" PLUGIN_OPTION_ADOPTED "\" '%" PRIu32 " %" PRIu64 " %" PRIu64 "'",
                      position->adopted.xid, position->adopted.lsn, position->adopted.count);
    arena_free(&arena);
}

static bool start(PGconn *connection, const Options *options, const WalPosition *position,
                  const char *more_options, Error *error)
{
    ByteBuffer command = {.allocator = HEAP};
    put_start_options(&command, options, position);
    buffer_format(&command, "%s)", more_options);
    PGresult *result = PQexec(connection, buffer_text(&command));
    bool started = PQresultStatus(result) == PGRES_COPY_BOTH;
    if (!started)
        connection_explain(connection, result, "start streaming", error);
    if (result_has_state(result, "55006"))
        error_add(error, error->kind, "Another instance of this connector may be running.");
    PQclear(result);
    buffer_free(&command);
    return started;
}

bool slot_start_streaming(PGconn *connection, const Options *options, const WalPosition *position,
                          Error *error)
{
    return start(connection, options, position, "", error);
}

bool slot_survey(PGconn *connection, const Options *options, const WalPosition *position,
                 Error *error)
{
    return start(connection, options, position, ", \"" PLUGIN_OPTION_SURVEY "\" 'on'", error);
}
