#include "history.h"

#include "log_scan.h"
#include "origins.h"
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
                                      "The binlog was purged of changes that are not delivered.")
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

    /* In another history the offset is likely inside an event, which the server reports as damage.
     */
    Probe probe = {.offset = position->anchor.offset};
    if (!log_scan(server->options, &position->anchor, take_first, &probe, error) &&
        error->kind != ERROR_PERMANENT)
        return false;
    return (probe.found && probe.fingerprint == position->anchor_fingerprint) ||
           refuse_as_reset(position, error);
}

bool history_check(Server *server, const Options *options, const LogPoint *end,
                   BinlogPosition *position, Error *error)
{
    position->by_gtid = position->by_gtid && server->has_gtids;
    Match covered =
        origins_covered(&(Origins){.options = options, .is_mariadb = server->is_mariadb},
                        &end->gtids, &position->delivered.gtids, error);
    if (covered == MATCH_FAILED)
        return false;
    bool has_all = position->by_gtid && covered == MATCH_YES;
    bool by_gtid = history_resumes_by_gtid(options, position);
    /* MariaDB's numbers need not rise, so there the anchor alone tells of a reset. */
    if (strcmp(position->server, server->identity) == 0)
        return by_gtid && !has_all && !server->is_mariadb
                   ? refuse_as_reset(position, error)
                   : check_anchor(server, end, position, by_gtid, error);

    if (!has_all || position->delivered.gtids.count == 0)
        return FAIL(error, ERROR_PERMANENT,
                    "The stored position belongs to another server (%s, not %s), and GTIDs do not "
                    "show that this one has all that was delivered. Check database.hostname and "
                    "database.port. " START_ANEW,
                    position->server, server->identity);
    log_line("moving from server %s to %s by GTID", position->server, server->identity);
    bool anchored = anchor_at_start_of(server, &end->place, position, error);
    position->delivered.place = position->resume.place = position->anchor;
    return anchored;
}
