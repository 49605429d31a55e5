#include "history.h"

#include "errant.h"
#include "group_progress.h"
#include "log_scan.h"
#include "origins.h"
#include "runtime/position.h"
#include "runtime/system.h"

#include <inttypes.h>

typedef struct Probe {
    uint64_t offset;
    uint32_t fingerprint;
    bool found;
} Probe;

static ScanStep take_first(void *context, const Event *event, const LogPlace *next, Error *error)
{
    (void)next;
    (void)error;
    Probe *probe = context;
    probe->found = event->offset == probe->offset;
    probe->fingerprint = event_fingerprint(event);
    return SCAN_DONE;
}

static bool anchor_at_start_of(Server *server, const LogPlace *file, BinlogPosition *position,
                               Error *error)
{
    Probe probe = {.offset = FIRST_EVENT_OFFSET};
    position->anchor = *file;
    position->anchor.offset = FIRST_EVENT_OFFSET;
    memcpy(position->server, server->identity, sizeof position->server);
    bool read = log_scan(server->options, &position->anchor, take_first, &probe, error);
    position->anchor_fingerprint = probe.fingerprint;
    return read;
}

bool history_start(Server *server, const LogPoint *end, BinlogPosition *position, Error *error)
{
    position->by_gtid = server->has_gtids;
    log_point_copy(&position->delivered, end);
    log_point_copy(&position->resume, end);
    if (!position->by_gtid)
        position->resume.place = dump_start_for(end->place);
    return anchor_at_start_of(server, &end->place, position, error);
}

bool history_start_at_beginning(Server *server, BinlogPosition *position, Error *error)
{
    LogPoint beginning = {0};
    bool started = server_find_beginning(server, &beginning, error) &&
                   history_start(server, &beginning, position, error);
    gtid_set_free(&beginning.gtids);
    return started;
}

static bool find_oldest_file(Server *server, uint64_t *number, Error *error)
{
    LogPoint beginning = {0};
    bool found = server_find_beginning(server, &beginning, error);
    *number = log_file_number(beginning.place.file);
    gtid_set_free(&beginning.gtids);
    return found;
}

bool history_resumes_by_gtid(const Options *options, const BinlogPosition *position)
{
    /* After a move to another server, the place is the start of a file and only a stand-in. */
    uint64_t offset = position->resume.place.offset;
    return position->by_gtid &&
           !(options->resumes_by_file && offset != FIRST_EVENT_OFFSET && dump_can_start_at(offset));
}

bool history_check_purged(Server *server, const Options *options, const BinlogPosition *position,
                          Error *error)
{
    LogPoint beginning = {0};
    Match covered =
        !history_resumes_by_gtid(options, position) ? MATCH_YES
        : !server_find_beginning(server, &beginning, error)
            ? MATCH_FAILED
            : origins_covered(&(Origins){.options = options, .is_mariadb = server->is_mariadb},
                              &position->resume.gtids, &beginning.gtids, error);
    gtid_set_free(&beginning.gtids);
    return covered == MATCH_NO ? FAIL(error, ERROR_PERMANENT,
                                      "The binlog was purged of changes that are not delivered. "
                                      "Read from a server that has them. " START_ANEW)
                               : covered == MATCH_YES;
}

static bool refuse_as_reset(const BinlogPosition *position, Error *error)
{
    return FAIL(
        error, ERROR_PERMANENT,
        "The server's binlog is not the one that the stored position %s:%" PRIu64
        " was in: it was reset, or the server was restored. Changes may be gone. " START_ANEW,
        position->delivered.place.file, position->delivered.place.offset);
}

static bool check_anchor(Server *server, const LogPoint *end, const BinlogPosition *position,
                         bool by_gtid, Error *error)
{
    uint64_t oldest;
    if (!find_oldest_file(server, &oldest, error))
        return false;
    /* With GTIDs, the server knows whether a purged file held anything that we lack. */
    if (!by_gtid && log_file_number(position->resume.place.file) < oldest)
        return FAIL(error, ERROR_PERMANENT,
                    "The binlog file %s was purged, and with it changes that are not delivered. "
                    "Restore the file, and raise binlog_expire_logs_seconds. " START_ANEW,
                    position->resume.place.file);
    if (log_place_compare(&position->delivered.place, &end->place) > 0)
        return refuse_as_reset(position, error);
    if (log_file_number(position->anchor.file) < oldest)
        return true;
    /* Until an event is read, the anchor is the file's start, which an earlier copy has too. */
    Match is_short = position->anchor.offset == FIRST_EVENT_OFFSET
                         ? server_file_ends_before(server, &position->delivered.place, error)
                         : MATCH_NO;
    if (is_short != MATCH_NO)
        return is_short == MATCH_YES && refuse_as_reset(position, error);

    /* In another history the offset is likely inside an event, which the server reports as damage.
     */
    Probe probe = {.offset = position->anchor.offset};
    if (!log_scan(server->options, &position->anchor, take_first, &probe, error) &&
        error->kind != ERROR_PERMANENT)
        return false;
    return (probe.found && probe.fingerprint == position->anchor_fingerprint) ||
           refuse_as_reset(position, error);
}

static bool check_same_server(Server *server, const Options *options, const LogPoint *end,
                              const BinlogPosition *position, Error *error)
{
    bool by_gtid = history_resumes_by_gtid(options, position);
    /* MariaDB's numbers need not rise, so there the anchor alone tells of a reset. */
    Match covered = by_gtid && !server->is_mariadb
                        ? origins_covered(&(Origins){.options = options}, &end->gtids,
                                          &position->delivered.gtids, error)
                        : MATCH_YES;
    return covered == MATCH_YES ? check_anchor(server, end, position, by_gtid, error)
                                : covered == MATCH_NO && refuse_as_reset(position, error);
}

static bool refuse_as_lacking(Server *server, const BinlogPosition *position, const Gtid *missing,
                              Error *error)
{
    char text[GTID_TEXT_MAX];
    gtid_format(missing, server->is_mariadb, text);
    Match replicates = server_is_replicating(server, error);
    if (replicates == MATCH_YES)
        error_set(error, ERROR_TRANSIENT,
                  "The server is a replica that has not yet applied all that was delivered, up to "
                  "%s.",
                  text);
    else if (replicates == MATCH_NO)
        error_set(error, ERROR_PERMANENT,
                  "The position is from the server %s, and this one, %s, lacks changes that were "
                  "delivered, up to %s. It was promoted or restored from an earlier state, or is a "
                  "former primary. Check database.hostname and database.port. " START_ANEW,
                  position->server, server->identity, text);
    return false;
}

static bool check_other_server(Server *server, const Options *options, const LogPoint *end,
                               const BinlogPosition *position, Error *error)
{
    const GtidSet *delivered = &position->delivered.gtids;
    if (!position->by_gtid || delivered->count == 0)
        return FAIL(error, ERROR_PERMANENT,
                    "The stored position belongs to another server (%s, not %s), and only GTIDs "
                    "could show that this one has all that was delivered. Check database.hostname "
                    "and database.port. " START_ANEW,
                    position->server, server->identity);
    Origins origins = {.options = options, .is_mariadb = server->is_mariadb};
    for (const GtidRange *range = delivered->ranges; range < delivered->ranges + delivered->count;
         range++) {
        Match followed = origins_follow(&origins, &range->first, error);
        Match logged = followed == MATCH_YES  ? server_has_logged(server, end, range, error)
                       : followed == MATCH_NO ? MATCH_YES
                                              : MATCH_FAILED;
        Gtid last = range->first;
        last.number = range->last;
        if (logged != MATCH_YES)
            return logged == MATCH_NO && refuse_as_lacking(server, position, &last, error);
    }
    return true;
}

static bool is_from(const Server *server, const BinlogPosition *position)
{
    return strcmp(position->server, server->identity) == 0;
}

static bool check_delivered(Server *server, const Options *options, const LogPoint *end,
                            BinlogPosition *position, Error *error)
{
    position->by_gtid = position->by_gtid && server->has_gtids;
    return (is_from(server, position) ? check_same_server
                                      : check_other_server)(server, options, end, position, error);
}

bool history_check_sent(Server *server, const Options *options, const LogPoint *end,
                        json_object *stored, Error *error)
{
    json_object *sent = json_object_object_get(stored, POSITION_SENT);
    json_object *furthest = sent ? sent : stored;
    BinlogPosition position = {0};
    bool has_all = binlog_position_from_json(furthest, server->is_mariadb, &position, error);
    if (has_all && (sent || !is_from(server, &position))) {
        group_progress_add_gtids(furthest, &position.delivered.gtids);
        has_all = check_delivered(server, options, end, &position, error);
    }
    binlog_position_free(&position);
    return has_all;
}

static bool check_errant(Server *server, const Options *options, const LogPoint *end,
                         const BinlogPosition *position, Error *error)
{
    Gtid errant;
    Match found =
        errant_find(server, options, &position->delivered.gtids, &end->place, &errant, error);
    if (found != MATCH_YES)
        return found == MATCH_NO;
    char text[GTID_TEXT_MAX];
    gtid_format(&errant, server->is_mariadb, text);
    if (options->processing_failure_mode != FAILURE_FAIL) {
        log_line("The errant transaction %s is sent after later ones.", text);
        return true;
    }
    return FAIL(error, ERROR_PERMANENT,
                "The server has the errant transaction %s: it changed captured tables here alone, "
                "before changes that are delivered, and might now undo those. To send it all the "
                "same, run once with event.processing.failure.handling.mode=warn. " START_ANEW,
                text);
}

bool history_check(Server *server, const Options *options, const LogPoint *end,
                   BinlogPosition *position, Error *error)
{
    if (!check_delivered(server, options, end, position, error))
        return false;
    if (is_from(server, position))
        return true;
    log_line("moving from server %s to %s by GTID", position->server, server->identity);
    bool anchored = anchor_at_start_of(server, &end->place, position, error);
    position->delivered.place = position->resume.place = position->anchor;
    return anchored && history_check_purged(server, options, position, error) &&
           check_errant(server, options, end, position, error);
}
