#include "server.h"

#include "core/checksum.h"
#include "core/utf8.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { LOCK_WAIT_SECONDS = 1, LOCK_TRIES = 5, MYSQL_8_0_22 = 80022, MYSQL_8_2 = 80200 };
enum { LOOK_MILLIS = 50 };
enum { STATUS_FILE, STATUS_OFFSET, STATUS_DO_DB, STATUS_IGNORE_DB, STATUS_GTIDS };

static const char *setting(const Rows *settings, const char *name)
{
    for (size_t i = 0; i < settings->count; i++)
        if (strcasecmp(settings->cells[i][0], name) == 0 && settings->cells[i][1])
            return settings->cells[i][1];
    return "";
}

static void require(const Server *server, const Rows *settings, const char *name,
                    const char *wanted, const char *also_fine, Error *error)
{
    const char *value = setting(settings, name);
    if (strcasecmp(value, wanted) == 0 || strcasecmp(value, also_fine) == 0)
        return;
    if (!*value)
        error_add(
            error, ERROR_PERMANENT,
            "The server has no setting %s. Rowcast needs MySQL 8.0 or MariaDB 10.5, or later.",
            name);
    else
        error_add(error, ERROR_PERMANENT, "The server's %s is %s. Run SET %s %s = '%s';%s", name,
                  value, server->is_mariadb ? "GLOBAL" : "PERSIST", name, wanted,
                  server->is_mariadb ? " and put it in the server's config." : "");
}

static bool list_sources(Server *server, Arena *arena, Rows *sources, Error *error)
{
    const char *query =
        server->is_mariadb ? "SHOW GLOBAL STATUS WHERE Variable_name IN ('Slaves_running', "
                             "'wsrep_cluster_size') AND Value > 0"
        : mysql_get_server_version(server->client) >= MYSQL_8_0_22 ? "SHOW REPLICA STATUS"
                                                                   : "SHOW SLAVE STATUS";
    return client_query(server->client, arena, "see whether the server is a replica", query,
                        sources, error);
}

Match server_is_replicating(Server *server, Error *error)
{
    enum { APPLIER_IS_RUNNING = 11 };
    Arena arena = {.allocator = HEAP};
    Rows sources;
    Match match = list_sources(server, &arena, &sources, error) ? MATCH_NO : MATCH_FAILED;
    for (size_t i = 0; i < sources.count; i++) {
        const char *applies = server->is_mariadb ? "Yes" : sources.cells[i][APPLIER_IS_RUNNING];
        if (applies && strcmp(applies, "Yes") == 0)
            match = MATCH_YES;
    }
    arena_free(&arena);
    return match;
}

/* By default, MariaDB keeps what it replicates out of its own binlog. */
static bool check_replica(Server *server, Arena *arena, const Rows *settings, Error *error)
{
    if (strcmp(setting(settings, "log_slave_updates"), "OFF") != 0 &&
        strcmp(setting(settings, "log_replica_updates"), "OFF") != 0)
        return true;
    Rows sources;
    return list_sources(server, arena, &sources, error) &&
           (sources.count == 0 ||
            FAIL(error, ERROR_PERMANENT,
                 "The server is a replica that leaves the changes it receives out of its binlog. "
                 "Start it with %s, or read from its source.",
                 server->is_mariadb ? "log_slave_updates" : "log_replica_updates"));
}

const char *server_query_setting(const Server *server)
{
    return server->is_mariadb ? "binlog_annotate_row_events" : "binlog_rows_query_log_events";
}

static bool check_settings(Server *server, Arena *arena, Error *error)
{
    Rows settings;
    if (!client_query(server->client, arena, "read the server's settings",
                      "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', "
                      "'binlog_row_image', 'binlog_row_metadata', 'log_slave_updates', "
                      "'log_replica_updates', 'binlog_rows_query_log_events', "
                      "'binlog_annotate_row_events', "
                      "'gtid_mode', 'server_uuid', 'server_id', 'lower_case_table_names')",
                      &settings, error))
        return false;
    server->has_gtids = server->is_mariadb || strcmp(setting(&settings, "gtid_mode"), "ON") == 0;
    server->folds_case = strcmp(setting(&settings, "lower_case_table_names"), "1") == 0;
    server->logs_queries = strcmp(setting(&settings, server_query_setting(server)), "ON") == 0;
    server->logs_whole_rows = strcmp(setting(&settings, "binlog_row_image"), "FULL") == 0;
    snprintf(server->identity, sizeof server->identity, "%s",
             setting(&settings, server->is_mariadb ? "server_id" : "server_uuid"));

    if (strcmp(setting(&settings, "log_bin"), "ON") != 0)
        error_add(error, ERROR_PERMANENT, "The server writes no binlog. Start it with log_bin.");
    require(server, &settings, "binlog_format", "ROW", "ROW", error);
    require(server, &settings, "binlog_row_image", "FULL", "NOBLOB", error);
    require(server, &settings, "binlog_row_metadata", "FULL", "FULL", error);
    server->own_id = (uint32_t)strtoul(setting(&settings, "server_id"), NULL, 10);
    if (server->own_id == server->reader_id)
        error_add(error, ERROR_CONFIG,
                  "database.server.id is the server's own id, %" PRIu32 ". Choose another.",
                  server->reader_id);
    return error->kind == ERROR_NONE && check_replica(server, arena, &settings, error);
}

static Claim try_lock(Server *server, Arena *arena, const char *name, int seconds, Error *error)
{
    Rows rows;
    if (!client_query(server->client, arena, "take the connector's lock",
                      arena_format(arena, "SELECT GET_LOCK('rowcast %s', %d)", name, seconds),
                      &rows, error))
        return CLAIM_FAILED;
    return rows.count > 0 && rows.cells[0][0] && *rows.cells[0][0] == '1' ? CLAIM_GRANTED
                                                                          : CLAIM_REFUSED;
}

/* The server would let a second reader with our id evict us, and both would write meanwhile. */
static bool reserve_id(Server *server, Arena *arena, Error *error)
{
    Claim claim = CLAIM_REFUSED;
    for (int i = 0; i < LOCK_TRIES && claim == CLAIM_REFUSED; i++)
        claim = try_lock(server, arena, arena_format(arena, "%" PRIu32, server->reader_id),
                         LOCK_WAIT_SECONDS, error);
    if (claim == CLAIM_REFUSED)
        error_set(error, ERROR_TRANSIENT,
                  "The server id %" PRIu32
                  " is in use by another connector. Give each its own database.server.id.",
                  server->reader_id);
    return claim == CLAIM_GRANTED;
}

static bool log_in(Server *server, const Options *options, Error *error)
{
    if (server->client)
        return true;
    /* Far from the small numbers that people choose. */
    bool only_looks = options->database.only_looks;
    uint32_t derived_id =
        checksum_of(bytes_of_text(only_looks ? random_uuid().text : options->name)) >> 2 |
        UINT32_C(1) << 30;
    *server = (Server){
        .options = &options->database,
        .client = client_open(&options->database, error),
        .reader_id = options->database.server_id && !only_looks
                         ? (uint32_t)options->database.server_id
                         : derived_id,
        .last_ping = clock_millis(),
    };
    if (!server->client)
        return false;
    server->is_mariadb = client_is_mariadb(server->client);
    int64_t silence_seconds = server->options->silence_timeout_ms / 1000;
    char statement[96];
    snprintf(statement, sizeof statement,
             "SET wait_timeout = %" PRId64 ", lock_wait_timeout = %" PRId64, silence_seconds,
             silence_seconds / 2);
    return client_execute(server->client, "set up the session", statement, error);
}

static Claim claim_with(Server *server, Arena *arena, const Options *options, const char *mark,
                        Error *error)
{
    return try_lock(server, arena,
                    arena_format(arena, "%08" PRIx32 " %08" PRIx32,
                                 checksum_of(bytes_of_text(options->name)),
                                 checksum_of(bytes_of_text(mark))),
                    0, error);
}

/* An expression for the name of the lock that marks the connection `thread`. */
static const char *reader_mark(Arena *arena, const Options *options, const char *thread)
{
    return arena_format(arena, "CONCAT('rowcast %08" PRIx32 " %" PRId64 " reader ', %s)",
                        checksum_of(bytes_of_text(options->name)), options->database.server_id,
                        thread);
}

bool server_mark_reader(MYSQL *client, const Options *options, Error *error)
{
    Arena arena = {.allocator = HEAP};
    const char *mark = reader_mark(&arena, options, "CONNECTION_ID()");
    bool marked = client_execute(client, "set up the session",
                                 arena_format(&arena, "DO GET_LOCK(%s, 0)", mark), error);
    arena_free(&arena);
    return marked;
}

/* Readers have no timeouts. Those of a frozen instance would hold up DDL, and all behind it. */
static void end_earlier_readers(Server *server, Arena *arena, const Options *options)
{
    Rows rows;
    Error failure = {0};
    if (!client_query(
            server->client, arena, "end an earlier instance's sessions",
            arena_format(
                arena, "SELECT id FROM information_schema.processlist WHERE IS_USED_LOCK(%s) = id",
                reader_mark(arena, options, "id")),
            &rows, &failure)) {
        log_line("%s", failure.message);
        return;
    }
    for (size_t i = 0; i < rows.count; i++)
        client_end_thread(server->client, strtoul(rows.cells[i][0], NULL, 10));
}

/* Instances of a connector have its name, and the same server id or the same topic of positions. */
Claim server_claim(Server *server, const Options *options, Error *error)
{
    if (!log_in(server, options, error))
        return CLAIM_FAILED;
    Arena arena = {.allocator = HEAP};
    const KafkaOptions *kafka = &options->kafka;
    Claim claim = kafka->bootstrap_servers
                      ? claim_with(server, &arena, options,
                                   arena_format(&arena, "%s %s", kafka->bootstrap_servers,
                                                kafka->position_topic),
                                   error)
                      : CLAIM_GRANTED;
    if (claim == CLAIM_GRANTED)
        claim = claim_with(server, &arena, options,
                           arena_format(&arena, "%" PRIu32, server->reader_id), error);
    if (claim == CLAIM_GRANTED)
        end_earlier_readers(server, &arena, options);
    arena_free(&arena);
    return claim;
}

bool server_open(Server *server, const Options *options, Error *error)
{
    Arena arena = {.allocator = HEAP};
    bool usable = log_in(server, options, error) && check_settings(server, &arena, error) &&
                  (options->database.only_looks || reserve_id(server, &arena, error));
    arena_free(&arena);
    server->last_ping = clock_millis();
    return usable;
}

void server_close(Server *server)
{
    if (server->client)
        mysql_close(server->client);
    server->client = NULL;
}

/* A transaction that is spooled could be sent for long after the server has gone. */
static bool has_hung_up(Server *server)
{
    if (clock_millis() - server->last_look < LOOK_MILLIS)
        return false;
    server->last_look = clock_millis();
    return poll(&(struct pollfd){client_socket(server->client), POLLRDHUP, 0}, 1, 0) > 0;
}

bool server_keep_lock(Server *server, Error *error)
{
    if (clock_millis() - server->last_ping < server->options->silence_timeout_ms / 4 &&
        !has_hung_up(server))
        return true;
    if (mysql_ping(server->client) != 0) {
        client_explain(server->client, "keep the connector's lock", error);
        return false;
    }
    server->last_ping = clock_millis();
    return true;
}

static bool is_ascii(const char *text)
{
    return ascii_prefix(bytes_of_text(text)) == strlen(text);
}

bool server_compare_names(Server *server, const char *a, const char *b, bool *are_equal,
                          Error *error)
{
    *are_equal = strcasecmp(a, b) == 0;
    if (*are_equal || (is_ascii(a) && is_ascii(b)))
        return true;
    Arena arena = {.allocator = HEAP};
    Rows rows;
    bool answered = client_query(
        server->client, &arena, "compare two names",
        arena_format(
            &arena, "SELECT 1 FROM DUAL WHERE _utf8mb3%s COLLATE utf8mb3_general_ci = _utf8mb3%s",
            client_literal(server->client, &arena, a), client_literal(server->client, &arena, b)),
        &rows, error);
    *are_equal = rows.count > 0;
    arena_free(&arena);
    return answered;
}

static bool read_status(Server *server, Arena *arena, Rows *status, Error *error)
{
    bool is_new_mysql =
        !server->is_mariadb && mysql_get_server_version(server->client) >= MYSQL_8_2;
    return client_query(server->client, arena, "find the end of the binlog",
                        is_new_mysql ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS", status,
                        error) &&
           ((status->count > 0 && status->cells[0][STATUS_FILE] &&
             status->cells[0][STATUS_OFFSET]) ||
            FAIL(error, ERROR_PERMANENT, "The server writes no binlog. Start it with log_bin."));
}

bool server_read_filters(Server *server, Arena *arena, LogFilters *filters, Error *error)
{
    Rows status;
    if (!read_status(server, arena, &status, error))
        return false;
    *filters = (LogFilters){status.cells[0][STATUS_DO_DB], status.cells[0][STATUS_IGNORE_DB]};
    return true;
}

static bool parse_gtids(const Server *server, const char *text, GtidSet *set, Error *error)
{
    set->is_mariadb = server->is_mariadb;
    return !text || gtid_set_parse(set, text) ||
           FAIL(error, ERROR_PERMANENT,
                "The server's GTIDs are in a form that Rowcast does not know: %s", text);
}

static bool read_end(Server *server, Arena *arena, LogPoint *end, Error *error)
{
    Rows status;
    Rows mariadb;
    if (!read_status(server, arena, &status, error) ||
        (server->is_mariadb && !client_query(server->client, arena, "find the end of the binlog",
                                             "SELECT @@gtid_binlog_pos", &mariadb, error)))
        return false;
    snprintf(end->place.file, sizeof end->place.file, "%s", status.cells[0][STATUS_FILE]);
    end->place.offset = strtoull(status.cells[0][STATUS_OFFSET], NULL, 10);
    const char *gtids = !server->is_mariadb ? status.cells[0][STATUS_GTIDS]
                        : mariadb.count     ? mariadb.cells[0][0]
                                            : NULL;
    return parse_gtids(server, gtids, &end->gtids, error);
}

bool server_find_end(Server *server, LogPoint *end, Error *error)
{
    Arena arena = {.allocator = HEAP};
    bool found = read_end(server, &arena, end, error);
    arena_free(&arena);
    return found;
}

bool server_find_gtids_at(Server *server, Arena *arena, LogPoint *point, Error *error)
{
    Rows rows;
    const LogPlace *place = &point->place;
    return client_query(server->client, arena, "find the GTIDs of a place in the binlog",
                        arena_format(arena, "SELECT BINLOG_GTID_POS(%s, %" PRIu64 ")",
                                     client_literal(server->client, arena, place->file),
                                     place->offset),
                        &rows, error) &&
           ((rows.count > 0 && rows.cells[0][0]) ||
            FAIL(error, ERROR_TRANSIENT, "The server does not know the GTIDs at %s:%" PRIu64 ".",
                 place->file, place->offset)) &&
           parse_gtids(server, rows.cells[0][0], &point->gtids, error);
}

static bool list_files(Server *server, Arena *arena, Rows *files, Error *error)
{
    return client_query(server->client, arena, "list the binlog's files", "SHOW BINARY LOGS", files,
                        error);
}

static bool read_beginning(Server *server, Arena *arena, LogPoint *beginning, Error *error)
{
    Rows rows;
    if (!list_files(server, arena, &rows, error))
        return false;
    const char *file = rows.count > 0 && rows.cells[0][0] ? rows.cells[0][0] : "";
    snprintf(beginning->place.file, sizeof beginning->place.file, "%s", file);
    beginning->place.offset = FIRST_EVENT_OFFSET;
    if (server->is_mariadb)
        return server_find_gtids_at(server, arena, beginning, error);
    return client_query(server->client, arena, "find the beginning of the binlog",
                        "SELECT @@GLOBAL.gtid_purged", &rows, error) &&
           parse_gtids(server, rows.count > 0 ? rows.cells[0][0] : NULL, &beginning->gtids, error);
}

Match server_file_ends_before(Server *server, const LogPlace *place, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Rows files;
    Match match = list_files(server, &arena, &files, error) ? MATCH_NO : MATCH_FAILED;
    for (size_t i = 0; i < files.count; i++)
        if (files.cells[i][0] && files.cells[i][1] && strcmp(files.cells[i][0], place->file) == 0 &&
            strtoull(files.cells[i][1], NULL, 10) < place->offset)
            match = MATCH_YES;
    arena_free(&arena);
    return match;
}

bool server_find_beginning(Server *server, LogPoint *beginning, Error *error)
{
    Arena arena = {.allocator = HEAP};
    bool found = read_beginning(server, &arena, beginning, error);
    arena_free(&arena);
    return found;
}

/* In MariaDB each server of a domain counts on from what it has, so a promoted replica gives the
 * numbers that it missed to transactions of its own. */
static Match has_logged_from_origin(Server *server, const Gtid *gtid, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Rows rows;
    Match match = client_query(server->client, &arena, "read the server's GTIDs",
                               "SELECT @@gtid_binlog_state", &rows, error)
                      ? MATCH_NO
                      : MATCH_FAILED;
    const char *origin =
        arena_format(&arena, ",%" PRIu32 "-%" PRIu32 "-", gtid->domain, gtid->server);
    const char *last = rows.count > 0 && rows.cells[0][0]
                           ? strstr(arena_format(&arena, ",%s", rows.cells[0][0]), origin)
                           : NULL;
    if (last && strtoull(last + strlen(origin), NULL, 10) >= gtid->number)
        match = MATCH_YES;
    arena_free(&arena);
    return match;
}

Match server_has_logged(Server *server, const LogPoint *end, const GtidRange *range, Error *error)
{
    return server->is_mariadb ? has_logged_from_origin(server, &range->first, error)
           : gtid_set_covers(&end->gtids, &(GtidSet){false, (GtidRange *)range, 1}) ? MATCH_YES
                                                                                    : MATCH_NO;
}
