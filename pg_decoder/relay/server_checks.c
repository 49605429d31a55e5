#include "server_checks.h"

#include "../relay_protocol.h"
#include "runtime/system.h"
#include "slot.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define START_ANEW \
    "To start anew, drop the slot and give the connector another name. A snapshot does not tell " \
    "its consumers of the rows that were deleted meanwhile."

static bool is_true(const PGresult *result, int column)
{
    return *PQgetvalue(result, 0, column) == 't';
}

static int64_t integer_at(const PGresult *result, int column)
{
    return strtoll(PQgetvalue(result, 0, column), NULL, 10);
}

static bool identify(PGconn *connection, ServerState *state, Error *error)
{
    PGresult *result =
        connection_query(connection, "identify the server", "IDENTIFY_SYSTEM", error);
    if (!result)
        return false;
    state->system_id = strtoull(PQgetvalue(result, 0, 0), NULL, 10);
    state->timeline = (uint32_t)integer_at(result, 1);
    state->flushed = lsn_parse(PQgetvalue(result, 0, 2));
    PQclear(result);
    return true;
}

static bool check_settings(PGconn *connection, ServerState *state, Error *error)
{
    PGresult *result = connection_query(connection, "read the server's settings",
                                        "SELECT current_setting('wal_level') = 'logical', setting "
                                        "FROM pg_settings WHERE name = 'wal_sender_timeout'",
                                        error);
    if (!result)
        return false;
    bool logical = is_true(result, 0);
    state->sender_timeout_millis = integer_at(result, 1);
    PQclear(result);
    return logical || FAIL(error, ERROR_PERMANENT,
                           "The server does not log enough to decode changes. Run ALTER SYSTEM SET "
                           "wal_level = logical; and restart it.");
}

/* Where the server's history left `timeline`, or 0 if it never was on it. */
static bool find_fork(PGconn *connection, uint32_t current, uint32_t timeline, Lsn *fork,
                      Error *error)
{
    char command[64];
    snprintf(command, sizeof command, "TIMELINE_HISTORY %" PRIu32, current);
    PGresult *result = connection_query(connection, "read the server's history", command, error);
    if (!result)
        return false;
    for (char *line = PQgetvalue(result, 0, 1); line; line = strchr(line, '\n')) {
        if (strtoul(line += *line == '\n', &line, 10) == timeline)
            *fork = lsn_parse(line);
    }
    PQclear(result);
    return true;
}

static bool check_history(PGconn *connection, const WalPosition *stored, const ServerState *state,
                          Error *error)
{
    if (stored->system_id != state->system_id)
        return FAIL(error, ERROR_PERMANENT,
                    "The stored position belongs to another server (system identifier %" PRIu64
                    ", not %" PRIu64 "). Check database.hostname and database.port. " START_ANEW,
                    stored->system_id, state->system_id);
    /* The server would accept a start past the end of its log, and then skip commits. */
    Lsn shared_until = stored->timeline == state->timeline ? state->flushed : 0;
    if (stored->timeline < state->timeline &&
        !find_fork(connection, state->timeline, stored->timeline, &shared_until, error))
        return false;
    return (stored->lsn <= shared_until && stored->unfinished_commit <= shared_until) ||
           FAIL(error, ERROR_PERMANENT,
                "The stored position " LSN_FORMAT " on timeline %" PRIu32
                " is not in this server's log: it was restored or promoted from an earlier state, "
                "and changes that were delivered are gone from it. " START_ANEW,
                LSN_PARTS(stored->lsn), stored->timeline);
}

static bool judge_slot(const PGresult *slot, const char *name, const WalPosition *stored,
                       const ServerState *state, Error *error)
{
    if (!state->slot_exists)
        return stored->lsn == 0 ||
               FAIL(error, ERROR_PERMANENT,
                    "The slot \"%s\" is gone, and with it the changes after " LSN_FORMAT
                    ". Set snapshot.mode=when_needed to send the tables again. That does not tell "
                    "consumers of the rows that were deleted meanwhile.",
                    name, LSN_PARTS(stored->lsn));
    if (stored->system_id != state->system_id || !is_true(slot, 0))
        return FAIL(
            error, ERROR_PERMANENT,
            "The slot \"%s\" exists, but this destination has no record of it, so it may be "
            "another reader's, and taking over a slot is not supported yet. Choose another "
            "slot.name, or if nothing needs it run SELECT pg_drop_replication_slot('%s');",
            name, name);
    if (state->slot_is_lost)
        return true;
    if (is_true(slot, 2))
        return FAIL(error, ERROR_PERMANENT,
                    "The server has removed log that the slot \"%s\" needed, so changes are gone; "
                    "see max_slot_wal_keep_size. " START_ANEW,
                    name);
    /* A position is stored before it is confirmed, so only someone else can put the slot ahead. */
    return stored->lsn == 0 || state->slot_confirmed <= stored->lsn ||
           FAIL(error, ERROR_PERMANENT,
                "The slot \"%s\" is at " LSN_FORMAT ", past the stored position " LSN_FORMAT
                ": it was recreated, or something else read from it. The changes in between are "
                "gone. " START_ANEW,
                name, LSN_PARTS(state->slot_confirmed), LSN_PARTS(stored->lsn));
}

/* The server needs a moment to notice that the slot's last reader is gone. */
static PGresult *await_idle_slot(PGconn *connection, const char *name, Error *error)
{
    enum { BUSY_MILLIS_MAX = 5000, BUSY_POLL_MILLIS = 20 };
    for (int64_t deadline = clock_millis() + BUSY_MILLIS_MAX;; sleep_millis(BUSY_POLL_MILLIS)) {
        PGresult *slot = connection_query_about(
            connection, "look for the slot",
            "SELECT plugin = '" PLUGIN_NAME
            "' AND database = current_database(), confirmed_flush_lsn, wal_status = 'lost', active "
            "FROM pg_replication_slots WHERE slot_name = %s",
            name, error);
        if (!slot || PQntuples(slot) == 0 || !is_true(slot, 0) || !is_true(slot, 3))
            return slot;
        PQclear(slot);
        if (clock_millis() > deadline) {
            error_set(
                error, ERROR_TRANSIENT,
                "The slot \"%s\" is active. Another instance of this connector may be running.",
                name);
            return NULL;
        }
    }
}

static bool check_slot(PGconn *connection, const Options *options, const WalPosition *stored,
                       ServerState *state, Error *error)
{
    const char *name = options->database.slot_name;
    PGresult *slot = await_idle_slot(connection, name, error);
    if (!slot)
        return false;
    state->slot_exists = PQntuples(slot) > 0;
    state->slot_confirmed = state->slot_exists ? lsn_parse(PQgetvalue(slot, 0, 1)) : 0;
    state->slot_is_lost = state->slot_exists && options->snapshot.heals_gaps && is_true(slot, 2);
    bool may_be_gone = options->database.drop_slot_on_stop || options->snapshot.heals_gaps;
    bool usable =
        (!state->slot_exists && may_be_gone) || judge_slot(slot, name, stored, state, error);
    PQclear(slot);
    return usable;
}

/* The plugin needs no publication, but must not send what one was hiding from Debezium. */
bool server_check_publication(PGconn *connection, const Options *options, const WalPosition *stored,
                              ServerState *state, Error *error)
{
    PublicationMode mode = options->database.publication_mode;
    const char *name = options->database.publication_name;
    bool is_needed = mode != PUBLICATION_ALL_TABLES || stored->follows_publication;
    state->follows_publication = false;
    if (mode == PUBLICATION_FILTERED || (stored->lsn && !is_needed))
        return true;
    PGresult *result = connection_query_about(connection, "look for the publication",
                                              "SELECT puballtables AND pubinsert AND pubupdate AND "
                                              "pubdelete AND pubtruncate, pubviaroot "
                                              "FROM pg_publication WHERE pubname = %s",
                                              name, error);
    if (!result)
        return false;
    bool exists = PQntuples(result) > 0;
    state->follows_publication = exists && (is_needed || !is_true(result, 0) ||
                                            is_true(result, 1) != options->via_partition_root);
    PQclear(result);
    return exists || !is_needed ||
           FAIL(
               error, ERROR_CONFIG,
               "The publication \"%s\" does not exist, and the choice of tables is left to it. Put "
               "its limits in the lists of tables and columns, and set "
               "publication.autocreate.mode=filtered.",
               name);
}

bool server_check(PGconn *connection, const Options *options, const WalPosition *stored,
                  ServerState *state, Error *error)
{
    if (options->database.failover_slot && PQserverVersion(connection) < FIRST_WITH_FAILOVER_SLOTS)
        log_line("slot.failover has no meaning here: the server is older than PostgreSQL 17.");
    return identify(connection, state, error) &&
           (!options->snapshot.streams || check_settings(connection, state, error)) &&
           (!stored->lsn || check_history(connection, stored, state, error)) &&
           server_check_publication(connection, options, stored, state, error) &&
           (!options->snapshot.streams || check_slot(connection, options, stored, state, error));
}

/* Only flushed log is sent. An asynchronous commit is flushed within three of the WAL writer's
 * delays; log that is still unflushed after those holds no commit, and may stay so for long. */
bool server_find_end(PGconn *connection, Lsn *end, Error *error)
{
    enum { POLL_MILLIS = 5 };
    PGresult *result = connection_query(
        connection, "find the end of the log",
        "SELECT CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_insert_lsn() END, setting "
        "FROM pg_settings WHERE name = 'wal_writer_delay'",
        error);
    if (!result)
        return false;
    Lsn inserted = lsn_parse(PQgetvalue(result, 0, 0));
    int64_t deadline = clock_millis() + 3 * integer_at(result, 1) + POLL_MILLIS;
    PQclear(result);
    for (ServerState state; identify(connection, &state, error); sleep_millis(POLL_MILLIS)) {
        *end = state.flushed;
        if (*end >= inserted || clock_millis() > deadline)
            return true;
    }
    return false;
}
