#include "wal_source.h"

#include "../relay_protocol.h"
#include "chunk_reader.h"
#include "core/frames.h"
#include "hosts.h"
#include "reselector.h"
#include "runtime/position.h"
#include "runtime/system.h"
#include "server_checks.h"
#include "slot.h"
#include "slot_copy.h"
#include "snapshot_reader.h"
#include "tables.h"

#include <endian.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>
#include <time.h>

enum {
    KEEPALIVE_SIZE = 1 + 2 * 8 + 1,
    STATUS_SIZE = 1 + 4 * 8 + 1,
    SECONDS_FROM_1970_TO_2000 = 946684800,
    CATCH_UP_ASK_MILLIS = 50,
    GOODBYE_MILLIS_MAX = 1000,
    SHUTDOWN_PROBE_MILLIS = 5000,
};

typedef struct WalSource {
    Source source;
    const Options *options;
    const Options *configured;
    Options pinned; /* so that all connections go to the server of the first */
    SlotName copy;  /* that is read in place of the config's slot, if any */
    bool until_caught_up;
    Lsn end;               /* to catch up with */
    uint32_t end_timeline; /* another may never reach it */

    bool took_census;
    PGconn *user_connection;

    PGconn *connection;
    ServerState server;
    WalPosition position;
    Lsn confirmed;
    Window window;
    Reselector reselector;
    bool made_slot;    /* on this connection */
    bool disowns_slot; /* a slot that gets its name later will be someone else's */

    char *message;
    Lsn message_commit; /* 0 unless the message ends a transaction */
    Lsn transaction_end;
    uint64_t change_count; /* of the transaction, to the message's end */
    WalAnchor anchor;
    int64_t status_interval;
    int64_t last_status;
    int64_t last_heard;
    int64_t last_probe;
    bool was_read; /* since then */
    bool streaming;
    bool hung_up;
} WalSource;

static uint64_t load_64(const char *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return be64toh(value);
}

/* A failure shows at the next read. */
static void send_status(WalSource *wal, bool wants_reply)
{
    uint64_t now = (uint64_t)(time(NULL) - SECONDS_FROM_1970_TO_2000) * 1000000;
    Lsn flushed = wal->options->database.flush_mode == FLUSH_MANUAL ? 0 : wal->confirmed;
    const uint64_t fields[] = {htobe64(wal->position.lsn), htobe64(flushed), htobe64(flushed),
                               htobe64(now)};
    char status[STATUS_SIZE] = {'r'};
    memcpy(status + 1, fields, sizeof fields);
    status[STATUS_SIZE - 1] = (char)wants_reply;
    if (PQputCopyData(wal->connection, status, sizeof status) > 0)
        PQflush(wal->connection);
    if (wants_reply)
        wal->last_status = clock_millis();
}

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static const char *followed_publication(const WalSource *wal)
{
    return wal->server.follows_publication ? wal->options->database.publication_name : NULL;
}

static bool ensure_connection(WalSource *wal, Error *error)
{
    if (!wal->connection && (wal->connection = connection_open(wal->options, error)))
        hosts_pin(&wal->pinned.database, wal->connection);
    return wal->connection != NULL;
}

static Claim claim(Source *source, int *socket, Error *error)
{
    WalSource *wal = (WalSource *)source;
    if (!ensure_connection(wal, error))
        return CLAIM_FAILED;
    *socket = PQsocket(wal->connection);
    return slot_claim(wal->connection, wal->options, error);
}

static bool check_sent(WalSource *wal, json_object *json, Error *error)
{
    const DatabaseOptions *options = &wal->options->database;
    WalPosition sent;
    return !json ||
           (wal_position_from_json(json, options->dbname, options->slot_name, &sent, error) &&
            server_check_sent(wal->connection, wal->options, &sent, &wal->server, error));
}

static void read_from(WalSource *wal, SlotName copy)
{
    wal->copy = copy;
    wal->pinned.database.slot_name = wal->copy.text;
    wal->pinned.database.original_slot = wal->configured->database.slot_name;
}

/* After `adopt`, the config still names the original. */
static void choose_slot(WalSource *wal, json_object *stored)
{
    const char *configured = wal->configured->database.slot_name;
    wal->pinned.database.slot_name = configured;
    wal->pinned.database.original_slot = NULL;
    wal->copy = (SlotName){""};
    if (strcmp(json_member_text(stored, POSITION_ORIGINAL_SLOT), configured) == 0)
        read_from(wal, slot_name_of_copy(configured));
}

/* A look reads a temporary copy, which may be past the position since a run goes on meanwhile. With
 * no position, it shows what `adopt` would take over. */
static bool copy_to_look(WalSource *wal, Error *error)
{
    const Options *options = wal->options;
    const char *name = options->database.slot_name;
    SlotName copy = slot_name_for_looking(wal->connection);
    SlotFacts slot;
    if (!slot_find(wal->connection, name, &slot, error))
        return false;
    wal->server.slot_exists = slot.is_here && !slot.is_lost;
    if (!wal->server.slot_exists && wal->position.lsn && !options->snapshot.heals_gaps &&
        !options->database.drop_slot_on_stop)
        return FAIL(error, ERROR_PERMANENT,
                    "The slot \"%s\" is gone or invalid, and with it the coming changes.", name);
    if (wal->server.slot_exists && !(slot_copy(wal->connection, name, copy.text, true, error) &&
                                     slot_find(wal->connection, copy.text, &slot, error)))
        return false;
    if (wal->server.slot_exists && slot.confirmed > wal->position.lsn)
        wal->position.lsn = slot.confirmed;
    read_from(wal, copy);
    return true;
}

static bool connect_source(Source *source, json_object *stored, Error *error)
{
    WalSource *wal = (WalSource *)source;
    const DatabaseOptions *options = &wal->options->database;
    wal->position = (WalPosition){0};
    choose_slot(wal, stored);
    if ((stored && !wal_position_from_json(stored, options->dbname, options->slot_name,
                                           &wal->position, error)) ||
        !ensure_connection(wal, error) ||
        !server_check(wal->connection, wal->options, &wal->position, &wal->server, error) ||
        !check_sent(wal, json_object_object_get(stored, POSITION_SENT), error) ||
        !server_warn_of_settings(wal->connection, wal->options, &wal->server, error) ||
        (wal->until_caught_up && wal->end_timeline != wal->server.timeline &&
         !server_find_end(wal->connection, &wal->end, error)))
        return false;
    wal->end_timeline = wal->server.timeline;
    if (!wal->took_census &&
        !tables_take_census(wal->connection, wal->options, followed_publication(wal), error))
        return false;
    wal->took_census = true;
    wal->position.lsn = wal->server.resume;
    if (options->only_looks && wal->options->snapshot.streams && !copy_to_look(wal, error))
        return false;
    if (wal->position.lsn && wal->options->snapshot.streams &&
        (!wal->server.slot_exists || wal->server.slot_is_lost)) {
        log_line("The changes since " LSN_FORMAT " went with the slot, so a new one is made.",
                 LSN_PARTS(wal->position.lsn));
        wal->position = (WalPosition){0};
    }
    wal->disowns_slot = !wal->options->snapshot.streams && !wal->position.lsn;
    wal->position.follows_publication = wal->server.follows_publication;
    wal->position.system_id = wal->server.system_id;
    wal->position.timeline = wal->server.timeline;
    wal->position.is_from_standby = wal->server.is_standby;
    wal->confirmed = wal->position.lsn;
    if (wal->options->reselect.class && !reselector_open(&wal->reselector, &wal->position, error))
        return false;

    wal->status_interval = lesser(options->status_interval_ms, options->silence_timeout_ms / 4);
    if (wal->server.sender_timeout_millis > 0)
        wal->status_interval = lesser(wal->status_interval, wal->server.sender_timeout_millis / 4);
    return true;
}

/* A slot that exists here is ours, and nothing from it can be delivered. */
static bool make_slot(WalSource *wal, char *snapshot, Error *error)
{
    const DatabaseOptions *options = &wal->options->database;
    if (wal->server.slot_exists && !slot_drop(wal->connection, options->slot_name, error))
        return false;
    if (wal->server.is_standby)
        log_line("A standby makes a slot only once its primary logs a snapshot. If that is idle, "
                 "run SELECT pg_log_standby_snapshot(); there.");
    wal->disowns_slot = true;
    wal->made_slot =
        tables_set_identities(wal->connection, wal->options, followed_publication(wal), error) &&
        slot_create(wal->connection, options, &wal->server.slot_confirmed, snapshot,
                    &wal->disowns_slot, error);
    return wal->made_slot;
}

/* A refused first start must not leave a slot behind to fill the disk. */
static bool give_up_start(WalSource *wal)
{
    Error failure;
    if (wal->made_slot && !(wal->disowns_slot = slot_drop(
                                wal->connection, wal->options->database.slot_name, &failure)))
        log_line("%s", failure.message);
    return false;
}

static bool start(Source *source, Error *error)
{
    WalSource *wal = (WalSource *)source;
    bool needs_slot = !wal->server.slot_exists || wal->server.slot_is_lost;
    if (!wal->made_slot && !(needs_slot ? make_slot(wal, NULL, error)
                                        : tables_set_identities(wal->connection, wal->options,
                                                                followed_publication(wal), error)))
        return false;
    if (!wal->made_slot && wal->server.slot_lacks_failover &&
        !slot_enable_failover(wal->connection, wal->options->database.slot_name, error))
        return false;
    WalPosition from = wal->position;
    if (!from.lsn)
        from.lsn = wal->server.slot_confirmed;
    wal->streaming = slot_start_streaming(wal->connection, wal->options, &from, error);
    if (!wal->streaming)
        return error->kind != ERROR_TRANSIENT && give_up_start(wal);
    wal->position = from;
    wal->last_heard = wal->last_probe = clock_millis();
    return true;
}

static bool is_fresh(Source *source)
{
    return ((WalSource *)source)->position.lsn == 0;
}

static bool is_held(Source *source, Error *error)
{
    WalSource *wal = (WalSource *)source;
    if (!wal->streaming ||
        poll(&(struct pollfd){PQsocket(wal->connection), POLLRDHUP, 0}, 1, 0) <= 0)
        return true;
    wal->streaming = false;
    return FAIL(error, ERROR_TRANSIENT, "The connection that holds the slot was closed.");
}

static bool open_round(Source *source, Round *round, Error *error)
{
    WalSource *wal = (WalSource *)source;
    round->may_drop_updates = wal->server.follows_publication;
    if (!snapshot_readers_connect(round, wal->options,
                                  slot_plugin_config(&round->arena, wal->options, &wal->position),
                                  error))
        return false;
    if (!round->sets_start)
        return snapshot_readers_begin(
            round, NULL, wal->position.lsn ? wal->position.lsn : wal->server.flushed, error);
    char snapshot[SNAPSHOT_NAME_SIZE];
    return make_slot(wal, snapshot, error) &&
           (snapshot_readers_begin(round, snapshot, wal->server.slot_confirmed, error) ||
            give_up_start(wal));
}

const Snapshotter WAL_SNAPSHOTTER = {is_fresh,
                                     is_held,
                                     open_round,
                                     NULL,
                                     snapshot_reader_split,
                                     snapshot_reader_read,
                                     snapshot_reader_interrupt,
                                     snapshot_reader_close};

static void *connect_chunk_reader(Source *source, Error *error)
{
    WalSource *wal = (WalSource *)source;
    return chunk_reader_connect(wal->options, &wal->position, &wal->window, error);
}

static bool is_between_transactions(Source *source)
{
    const WalSource *wal = (WalSource *)source;
    return wal->transaction_end <= wal->position.lsn;
}

static Placing place_message(Source *source)
{
    const WalSource *wal = (WalSource *)source;
    return wal->transaction_end > wal->window.end     ? PLACING_AFTER
           : wal->transaction_end > wal->window.start ? PLACING_WITHIN
                                                      : PLACING_BEFORE;
}

static bool has_passed_window(Source *source)
{
    const WalSource *wal = (WalSource *)source;
    return wal->position.lsn >= wal->window.end;
}

const Chunker WAL_CHUNKER = {connect_chunk_reader, chunk_reader_close,      chunk_reader_list,
                             chunk_reader_open,    chunk_reader_end,        chunk_reader_find_key,
                             chunk_reader_read,    is_between_transactions, place_message,
                             has_passed_window};

static ReadResult fail_stream(WalSource *wal, int status, Error *error)
{
    PGresult *result = status == -1 ? PQgetResult(wal->connection) : NULL;
    connection_explain(wal->connection, result, "read from PostgreSQL", error);
    PQclear(result);
    wal->streaming = false;
    return READ_FAILED;
}

/* The length of the next message of the protocol, 0 if none has come, or PQgetCopyData's failure.
 */
static int receive(WalSource *wal)
{
    PQfreemem(wal->message);
    wal->message = NULL;
    int length = PQgetCopyData(wal->connection, &wal->message, 1);
    if (length != 0)
        return length;
    /* Part of a large message is a sign of life too. */
    struct pollfd readable = {PQsocket(wal->connection), POLLIN | POLLRDHUP, 0};
    while (length == 0 && (poll(&readable, 1, 0) > 0 || readable.fd < 0)) {
        wal->last_heard = clock_millis();
        wal->hung_up = (readable.revents & POLLRDHUP) != 0;
        length =
            PQconsumeInput(wal->connection) ? PQgetCopyData(wal->connection, &wal->message, 1) : -2;
    }
    return length;
}

static ReadResult when_idle(WalSource *wal, Error *error)
{
    int64_t now = clock_millis();
    if (now - wal->last_heard > wal->options->database.silence_timeout_ms) {
        error_set(error, ERROR_TRANSIENT,
                  "PostgreSQL has been silent for %" PRId64 " ms (source.silence.timeout.ms).",
                  now - wal->last_heard);
        wal->streaming = false;
        return READ_FAILED;
    }
    if ((wal->until_caught_up || !has_passed_window(&wal->source)) &&
        now - wal->last_status >= CATCH_UP_ASK_MILLIS)
        send_status(wal, true);
    return READ_IDLE;
}

static ReadResult read_message(Source *source, Bytes *message, Error *error)
{
    WalSource *wal = (WalSource *)source;
    wal->was_read = true;
    while (!wal->until_caught_up || wal->position.lsn < wal->end || !has_passed_window(source)) {
        int length = receive(wal);
        if (length <= 0)
            return length == 0 ? when_idle(wal, error) : fail_stream(wal, length, error);
        /* The slot is no longer ours, and a successor may be past what is still on its way. */
        if (wal->hung_up)
            continue;
        if (wal->message[0] == 'w' && length >= DATA_HEADER_SIZE + DATA_TRAILER_SIZE) {
            wal->message_commit = load_64(wal->message + 1);
            wal->transaction_end = load_64(wal->message + DATA_COMMIT_OFFSET);
            *message = (Bytes){wal->message + DATA_HEADER_SIZE,
                               (size_t)length - DATA_HEADER_SIZE - DATA_TRAILER_SIZE};
            const char *trailer = message->data + message->length;
            wal->change_count = load_64(trailer);
            wal->anchor = (WalAnchor){load_64(trailer + 8), wal_anchor_checksum(trailer + 16)};
            if (message_is_whole(*message))
                return !wal->reselector.connection ||
                               reselector_complete(&wal->reselector, message, error)
                           ? READ_MESSAGE
                           : READ_FAILED;
            error_set(error, ERROR_TRANSIENT, "A message from PostgreSQL was damaged on its way.");
            return READ_FAILED;
        }
        if (wal->message[0] != 'k' || length < KEEPALIVE_SIZE) {
            error_set(error, ERROR_TRANSIENT,
                      "PostgreSQL sent a message that is not part of the replication protocol.");
            return READ_FAILED;
        }
        /* The plugin holds nothing past a commit, so all before this position has come. That is how
         * the slot moves on while the captured tables are quiet. */
        Lsn sent = load_64(wal->message + 1);
        if (!wal->position.quiet_since)
            wal->position.quiet_since = wal->position.lsn;
        if (sent > wal->position.lsn)
            wal->position.lsn = sent;
        /* A server that is shutting down asks without pause, so let the loop store the position. */
        if (wal->message[KEEPALIVE_SIZE - 1]) {
            send_status(wal, false);
            return READ_IDLE;
        }
    }
    return READ_CAUGHT_UP;
}

static void accept_message(Source *source)
{
    WalSource *wal = (WalSource *)source;
    WalPosition *position = &wal->position;
    if (wal->anchor.lsn > position->anchor.lsn)
        position->anchor = wal->anchor;
    if (wal->message_commit > position->lsn) {
        position->lsn = position->last_commit = wal->message_commit;
        position->quiet_since = 0;
        position->adopted = (AdoptedChange){0};
    } else if (wal->transaction_end > position->unfinished_commit ||
               (wal->transaction_end == position->unfinished_commit &&
                wal->change_count > position->delivered_changes)) {
        position->unfinished_commit = wal->transaction_end;
        position->delivered_changes = wal->change_count;
    }
}

static json_object *current_position(Source *source)
{
    WalSource *wal = (WalSource *)source;
    const DatabaseOptions *options = &wal->options->database;
    json_object *position = wal_position_to_json(&wal->position, options->dbname,
                                                 wal->disowns_slot ? "" : options->slot_name);
    if (options->original_slot)
        json_set_text(position, POSITION_ORIGINAL_SLOT, options->original_slot);
    return position;
}

static void confirm(Source *source, json_object *position)
{
    WalSource *wal = (WalSource *)source;
    wal->confirmed = lsn_parse(json_member_text(position, "lsn"));
    if (wal->streaming)
        send_status(wal, false);
}

/* A server that is shutting down waits for its readers to confirm all, for as long as they answer.
 * While the destination holds us up we can neither do that nor hear of it, so we ask, and let go.
 */
static void yield_to_shutdown(WalSource *wal)
{
    if (!wal->was_read && connection_server_is_closing(&wal->options->database))
        shutdown(PQsocket(wal->connection), SHUT_RDWR);
    wal->was_read = false;
    wal->last_probe = clock_millis();
}

static void keep_alive(Source *source)
{
    WalSource *wal = (WalSource *)source;
    if (wal->streaming && clock_millis() - wal->last_probe >= SHUTDOWN_PROBE_MILLIS)
        yield_to_shutdown(wal);
    if (wal->streaming && clock_millis() - wal->last_status >= wal->status_interval)
        send_status(wal, true);
    /* A close waits behind the data that is not read yet, but a write is answered at once. */
    else if (wal->streaming &&
             poll(&(struct pollfd){PQsocket(wal->connection), POLLIN, 0}, 1, 0) > 0)
        send_status(wal, false);
}

static int source_socket(Source *source)
{
    return PQsocket(((WalSource *)source)->connection);
}

/* Closing a socket with unread data resets it, which could take the last confirmation with it. So
 * wait a moment for the server to read to the end of the stream and answer it. */
static void say_goodbye(WalSource *wal)
{
    send_status(wal, false);
    struct pollfd readable = {PQsocket(wal->connection), POLLIN, 0};
    if (PQputCopyEnd(wal->connection, NULL) <= 0 || PQflush(wal->connection) != 0)
        return;
    for (int64_t deadline = clock_millis() + GOODBYE_MILLIS_MAX; clock_millis() < deadline;) {
        int length = receive(wal);
        if (length < 0)
            return;
        if (length == 0)
            poll(&readable, 1, CATCH_UP_ASK_MILLIS);
    }
}

static void disconnect(Source *source)
{
    WalSource *wal = (WalSource *)source;
    if (wal->streaming)
        say_goodbye(wal);
    PQfreemem(wal->message);
    PQfinish(wal->connection);
    PQfinish(wal->user_connection);
    reselector_close(&wal->reselector);
    wal->pinned.database = wal->configured->database;
    wal->window = (Window){0};
    wal->transaction_end = 0;
    wal->message = NULL;
    wal->connection = wal->user_connection = NULL;
    wal->streaming = wal->hung_up = wal->disowns_slot = wal->made_slot = false;
}

static bool execute(Source *source, const char *statement, Error *error)
{
    WalSource *wal = (WalSource *)source;
    if (!wal->user_connection)
        wal->user_connection = connection_open_for_user(&wal->options->database, error);
    if (wal->user_connection &&
        connection_execute(wal->user_connection, "run it", statement, error))
        return true;
    /* It may be lost, or stuck in a transaction that failed. */
    PQfinish(wal->user_connection);
    wal->user_connection = NULL;
    return false;
}

static bool finish(Source *source, Error *error)
{
    const WalSource *wal = (WalSource *)source;
    const Options *options = wal->options;
    const char *slot = *wal->copy.text ? wal->copy.text : options->database.slot_name;
    if (!options->database.drop_slot_on_stop)
        return true;
    PGconn *connection = connection_open(options, error);
    bool dropped = connection && slot_drop(connection, slot, error);
    PQfinish(connection);
    return dropped;
}

const Link WAL_LINK = {claim, keep_alive, execute};

Source *wal_source_create(Arena *arena, const Options *options, bool until_caught_up)
{
    WalSource *wal = ARENA_NEW(arena, WalSource, 1);
    wal->source = (Source){connect_source,   start,   read_message, accept_message,
                           current_position, confirm, NULL,         source_socket,
                           disconnect,       finish,  NULL};
    wal->configured = options;
    wal->pinned = *options;
    wal->options = wal->reselector.options = &wal->pinned;
    wal->until_caught_up = until_caught_up;
    return &wal->source;
}
