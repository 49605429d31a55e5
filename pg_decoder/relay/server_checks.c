#include "server_checks.h"

#include "../relay_protocol.h"
#include "runtime/system.h"
#include "slot.h"
#include "wal_history.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_WITH_STANDBY_DECODING = 160000 };

#define START_ANEW \
    "With snapshot.mode=when_needed, Rowcast makes a new slot and sends all rows again. That " \
    "does not " \
    "tell consumers of the rows that are gone."

static bool is_true(const PGresult *result, int column)
{
    return *PQgetvalue(result, 0, column) == 't';
}

static int64_t integer_at(const PGresult *result, int column)
{
    return strtoll(PQgetvalue(result, 0, column), NULL, 10);
}

bool server_identify(PGconn *connection, ServerState *state, Error *error)
{
    PGresult *result =
        connection_query(connection, "identify the server", "IDENTIFY_SYSTEM", error);
    if (!result)
        return false;
    state->system_id = strtoull(PQgetvalue(result, 0, 0), NULL, 10);
    state->timeline = (uint32_t)integer_at(result, 1);
    state->flushed = lsn_parse(PQgetvalue(result, 0, 2));
    PQclear(result);
    /* What a standby has received may end inside a record, and is decoded only once replayed. */
    result = connection_query(connection, "identify the server",
                              "SELECT pg_last_wal_replay_lsn() WHERE pg_is_in_recovery()", error);
    if (!result)
        return false;
    state->is_standby = PQntuples(result) > 0;
    if (state->is_standby)
        state->flushed = lsn_parse(PQgetvalue(result, 0, 0));
    PQclear(result);
    return true;
}

static bool check_settings(PGconn *connection, ServerState *state, Error *error)
{
    if (state->is_standby && PQserverVersion(connection) < FIRST_WITH_STANDBY_DECODING)
        return FAIL(error, ERROR_TRANSIENT,
                    "The server is a standby, and those decode only from PostgreSQL 16 on. Read "
                    "from the primary.");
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

static bool wants_failover(PGconn *connection, const Options *options)
{
    return options->database.failover_slot &&
           PQserverVersion(connection) >= FIRST_WITH_FAILOVER_SLOTS;
}

bool server_warn_of_settings(PGconn *connection, const Options *options, const ServerState *state,
                             Error *error)
{
    if (options->database.failover_slot && !wants_failover(connection, options))
        log_line("slot.failover has no meaning here: the server is older than PostgreSQL 17.");
    if (!options->snapshot.streams || (!state->is_standby && !wants_failover(connection, options)))
        return true;
    PGresult *result = connection_query(
        connection, "read the server's settings",
        state->is_standby ? "SELECT current_setting('hot_standby_feedback')::boolean AND "
                            "current_setting('primary_slot_name') <> ''"
                          : "SELECT current_setting('synchronized_standby_slots') <> ''",
        error);
    if (!result)
        return false;
    if (!is_true(result, 0))
        log_line("%s",
                 state->is_standby
                     ? "This standby needs hot_standby_feedback=on and a primary_slot_name, or a "
                       "vacuum on the primary may invalidate the slot."
                     : "The server's synchronized_standby_slots is empty, so changes are sent that "
                       "no standby has yet, and a promotion may take them back. Set it to the "
                       "standbys' slots.");
    PQclear(result);
    return true;
}

/* A slot that is past the anchor was confirmed there, and need not have kept that log. */
static Match has_delivered(const WalHistory *history, const WalPosition *position,
                           const ServerState *state, Error *error)
{
    if (wal_position_delivered_end(position) > wal_history_shared_end(history, position))
        return MATCH_NO;
    return state->slot_confirmed && state->slot_confirmed <= position->anchor.lsn
               ? wal_history_has_anchor(history, position->anchor, error)
               : MATCH_YES;
}

static bool judge_history(const WalHistory *history, const WalPosition *position,
                          const ServerState *state, Error *error)
{
    Lsn delivered = wal_position_delivered_end(position);
    Lsn reached = delivered > position->lsn ? delivered : position->lsn;
    if (state->is_standby &&
        (state->timeline < position->timeline ||
         (wal_history_shared_end(history, position) == state->flushed && state->flushed < reached)))
        return FAIL(error, ERROR_TRANSIENT,
                    "The server is a standby that has not yet replayed the log up to " LSN_FORMAT
                    " on timeline %" PRIu32 ".",
                    LSN_PARTS(reached), position->timeline);
    Match has_all = has_delivered(history, position, state, error);
    if (has_all != MATCH_NO)
        return has_all == MATCH_YES;
    return FAIL(error, ERROR_PERMANENT,
                "The position " LSN_FORMAT " on timeline %" PRIu32
                " is not in this server's log: it %s, and changes that were delivered are gone "
                "from it. Check database.hostname and database.port. " START_ANEW,
                LSN_PARTS(delivered), position->timeline,
                state->timeline < position->timeline
                    ? "is a former primary or an old copy"
                    : "was restored, copied or promoted from an earlier state");
}

static bool refuse_as_another_server(const WalPosition *position, const ServerState *state,
                                     const char *way_on, Error *error)
{
    return FAIL(error, ERROR_PERMANENT,
                "The stored position belongs to another server (system identifier %" PRIu64
                ", not %" PRIu64 "). Check database.hostname and database.port.%s",
                position->system_id, state->system_id, way_on);
}

/* `shared_end` is where the two logs may part. */
static bool check_history(PGconn *connection, const Options *options, const WalPosition *position,
                          const ServerState *state, Lsn *shared_end, Error *error)
{
    if (position->system_id != state->system_id)
        return refuse_as_another_server(position, state, " " START_ANEW, error);
    WalHistory history = {options, state->timeline, state->flushed, NULL};
    bool is_shared = wal_history_read(&history, connection, error) &&
                     judge_history(&history, position, state, error);
    *shared_end = wal_history_shared_end(&history, position);
    wal_history_free(&history);
    return is_shared;
}

enum {
    SLOT_IS_OURS,
    SLOT_CONFIRMED,
    SLOT_IS_INVALID,
    SLOT_IS_ACTIVE,
    SLOT_FAILS_OVER,
    SLOT_IS_SYNCED,
    SLOT_CONFLICTS
};

/* The server needs a moment to notice that the slot's last reader is gone. */
static PGresult *await_idle_slot(PGconn *connection, const char *name, Error *error)
{
    enum { BUSY_MILLIS_MAX = 5000, BUSY_POLL_MILLIS = 20 };
    for (int64_t deadline = clock_millis() + BUSY_MILLIS_MAX;; sleep_millis(BUSY_POLL_MILLIS)) {
        PGresult *slot = connection_query_about(
            connection, "look for the slot",
            "SELECT plugin = '" PLUGIN_NAME
            "' AND database = current_database(), confirmed_flush_lsn, wal_status = 'lost', "
            "active AND NOT is_copy, (newer ->> 'failover')::boolean, is_copy, "
            "(newer ->> 'conflicting')::boolean OR newer ->> 'invalidation_reason' = "
            "'rows_removed' "
            "FROM pg_replication_slots s, to_jsonb(s) newer, "
            "LATERAL (SELECT pg_is_in_recovery() AND newer @> '{\"synced\": true}') r (is_copy) "
            "WHERE slot_name = %s",
            name, error);
        if (!slot || PQntuples(slot) == 0 || !is_true(slot, SLOT_IS_OURS) ||
            !is_true(slot, SLOT_IS_ACTIVE))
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

/* What no snapshot can put right. */
static bool may_use_slot(PGconn *connection, const PGresult *slot, const Options *options,
                         const WalPosition *stored, const ServerState *state, Error *error)
{
    const char *name = options->database.slot_name;
    if (state->is_standby &&
        (state->slot_exists ? is_true(slot, SLOT_IS_SYNCED) : wants_failover(connection, options)))
        return FAIL(error, ERROR_TRANSIENT,
                    "The server is a standby, and the failover slot \"%s\" can be read only on the "
                    "primary. To decode on a standby, use another slot.name without slot.failover.",
                    name);
    /* A list of hosts leads to a standby while the primary restarts, whose slot is intact. */
    if (state->is_standby && !state->slot_exists && stored->lsn && !stored->is_from_standby &&
        !options->database.drop_slot_on_stop)
        return FAIL(
            error, ERROR_TRANSIENT,
            "The server is a standby, and the slot \"%s\" is on the primary. To decode on the "
            "standby from now on, drop the connector and start it anew.",
            name);
    if (state->slot_exists && stored->lsn && stored->system_id != state->system_id)
        return refuse_as_another_server(stored, state, "", error);
    return !state->slot_exists ||
           (stored->system_id == state->system_id && is_true(slot, SLOT_IS_OURS)) ||
           FAIL(error, ERROR_PERMANENT,
                "The slot \"%s\" exists, but this destination has no record of it, so it may be "
                "another reader's. Take it over with adopt, or choose another "
                "slot.name, or if nothing needs it run SELECT pg_drop_replication_slot('%s');",
                name, name);
}

static bool check_validity(const PGresult *slot, const char *name, Error *error)
{
    return PQntuples(slot) == 0 || !is_true(slot, SLOT_IS_INVALID) ||
           FAIL(error, ERROR_PERMANENT,
                "The server has invalidated the slot \"%s\", so changes are gone; see "
                "%s. " START_ANEW,
                name,
                is_true(slot, SLOT_CONFLICTS)
                    ? "the standby's hot_standby_feedback and primary_slot_name"
                    : "max_slot_wal_keep_size and, from PostgreSQL 18, "
                      "idle_replication_slot_timeout");
}

static bool check_continuity(PGconn *connection, const Options *options, const WalPosition *stored,
                             ServerState *state, Error *error)
{
    const char *name = options->database.slot_name;
    Lsn shared_end;
    if (!check_history(connection, options, stored, state, &shared_end, error))
        return false;
    if (!state->slot_exists)
        return options->database.drop_slot_on_stop ||
               FAIL(error, ERROR_PERMANENT,
                    "The slot \"%s\" is gone, and with it the changes after " LSN_FORMAT
                    ". %s" START_ANEW,
                    name, LSN_PARTS(stored->lsn),
                    stored->timeline == state->timeline
                        ? ""
                        : "A promoted standby has it only under slot.failover=true, and once its "
                          "copy was no longer temporary. ");
    /* A position is stored before it is confirmed, so only someone else can put the slot ahead. */
    if (state->slot_confirmed > stored->lsn || state->slot_confirmed > shared_end)
        return FAIL(error, ERROR_PERMANENT,
                    "The slot \"%s\" is at " LSN_FORMAT ", past the stored position " LSN_FORMAT
                    ": it was recreated, or something else read from it. The changes in between "
                    "are gone. " START_ANEW,
                    name, LSN_PARTS(state->slot_confirmed),
                    LSN_PARTS(stored->lsn < shared_end ? stored->lsn : shared_end));
    /* Past the anchor and the slot, the log may be another history's, with commits of its own. */
    Lsn delivered = wal_position_delivered_end(stored);
    if (delivered < stored->lsn)
        state->resume = delivered > state->slot_confirmed ? delivered : state->slot_confirmed;
    return true;
}

/* Takes the failure back if it is a gap that a snapshot is to make up for. */
static bool heals(const Options *options, ServerState *state, Error *error)
{
    if (!options->snapshot.heals_gaps || error->kind != ERROR_PERMANENT)
        return false;
    log_line("%s", error->message);
    *error = (Error){0};
    state->slot_is_lost = state->slot_exists;
    return true;
}

static bool check_slot(PGconn *connection, const Options *options, const WalPosition *stored,
                       ServerState *state, Error *error)
{
    const char *name = options->database.slot_name;
    PGresult *slot = await_idle_slot(connection, name, error);
    if (!slot)
        return false;
    state->slot_exists = PQntuples(slot) > 0;
    if (state->slot_exists) {
        state->slot_confirmed = lsn_parse(PQgetvalue(slot, 0, SLOT_CONFIRMED));
        state->slot_lacks_failover = wants_failover(connection, options) && !state->is_standby &&
                                     !is_true(slot, SLOT_FAILS_OVER);
    }
    bool usable =
        may_use_slot(connection, slot, options, stored, state, error) &&
        ((check_validity(slot, name, error) &&
          (!stored->lsn || check_continuity(connection, options, stored, state, error))) ||
         heals(options, state, error));
    PQclear(slot);
    return usable;
}

bool server_check_sent(PGconn *connection, const Options *options, const WalPosition *sent,
                       ServerState *state, Error *error)
{
    return !sent->lsn || !state->slot_exists || state->slot_is_lost ||
           check_history(connection, options, sent, state, &(Lsn){0}, error) ||
           heals(options, state, error);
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
    *state = (ServerState){.resume = stored->lsn};
    return server_identify(connection, state, error) &&
           (options->snapshot.streams && !options->database.only_looks
                ? check_settings(connection, state, error) &&
                      check_slot(connection, options, stored, state, error)
                : !stored->lsn ||
                      check_history(connection, options, stored, state, &(Lsn){0}, error)) &&
           server_check_publication(connection, options, stored, state, error);
}

/* Only flushed log is sent. An asynchronous commit is flushed within three of the WAL writer's
 * delays; log that is still unflushed after those holds no commit, and may stay so for long. A
 * standby gets as long to replay what it has received. */
bool server_find_end(PGconn *connection, Lsn *end, Error *error)
{
    enum { POLL_MILLIS = 5 };
    PGresult *result =
        connection_query(connection, "find the end of the log",
                         "SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_receive_lsn() "
                         "ELSE pg_current_wal_insert_lsn() END, setting FROM pg_settings WHERE "
                         "name = 'wal_writer_delay'",
                         error);
    if (!result)
        return false;
    Lsn inserted = lsn_parse(PQgetvalue(result, 0, 0));
    int64_t deadline = clock_millis() + 3 * integer_at(result, 1) + POLL_MILLIS;
    PQclear(result);
    for (ServerState state; server_identify(connection, &state, error); sleep_millis(POLL_MILLIS)) {
        *end = state.flushed;
        if (*end >= inserted || clock_millis() > deadline)
            return true;
    }
    return false;
}
