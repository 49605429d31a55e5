#include "adopted_start.h"

#include "adopted_group.h"
#include "event_bodies.h"
#include "group_progress.h"
#include "history.h"
#include "log_scan.h"
#include "origins.h"
#include "payload.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <stdio.h>

typedef enum Stage { STAGE_BEFORE, STAGE_FIRST_GROUP, STAGE_LATER } Stage;

typedef struct Scan {
    Server *server;
    const Options *options;
    const ForeignPosition *foreign;
    LogPoint end;
    Arena scratch;
    PayloadReader payloads;

    Stage stage;
    LogPlace next;  /* after the event at hand */
    LogPlace start; /* of the first group that is not known to be delivered, or the log's end */
    GroupStart first;
    LogPlace first_end;
    AdoptedGroup group;
    GtidSet later; /* from the first group on */

    /* The last rows without the names of their columns. */
    char nameless_table[2 * 256];
    LogPlace nameless;
} Scan;

static bool take_inner(void *context, const Event *event, Error *error)
{
    Scan *scan = context;
    if (scan->stage == STAGE_FIRST_GROUP && !adopted_group_take(&scan->group, event, error))
        return false;
    if (event->type != EVENT_TABLE_MAP)
        return true;
    MappedTable mapped;
    arena_reset(&scan->scratch);
    if (!mapped_table_parse(&scan->scratch, scan->options, scan->server->is_mariadb, event, &mapped,
                            error))
        return false;
    if (mapped.database && !mapped.map.columns[0].name) {
        snprintf(scan->nameless_table, sizeof scan->nameless_table, "%s.%s", mapped.database,
                 mapped.table);
        log_place_copy(&scan->nameless, &scan->next);
    }
    return true;
}

static bool lies_between_groups(unsigned type)
{
    return type == EVENT_FORMAT_DESCRIPTION || type == EVENT_PREVIOUS_GTIDS || type == EVENT_STOP ||
           type == EVENT_ROTATE || type == EVENT_GTID_LIST || type == EVENT_BINLOG_CHECKPOINT ||
           type == EVENT_START_ENCRYPTION;
}

static bool begin_group(Scan *scan, const Event *event, Error *error)
{
    GroupStart start;
    if (!group_start_parse(event, &start))
        return MALFORMED(error, "a GTID");
    if (start.has_gtid)
        gtid_set_add(&scan->later, &start.gtid);
    scan->stage = scan->stage == STAGE_BEFORE ? STAGE_FIRST_GROUP : STAGE_LATER;
    if (scan->stage == STAGE_LATER)
        return true;
    scan->first = start;
    scan->start = scan->next;
    scan->start.offset = event->offset;
    /* On another server, the offset's place means nothing. */
    if (strcmp(scan->next.file, scan->foreign->point.place.file) != 0)
        scan->group.begin = 0;
    return true;
}

static ScanStep take_event(void *context, const Event *event, const LogPlace *next, Error *error)
{
    Scan *scan = context;
    if (log_place_compare(next, &scan->end.place) > 0)
        return SCAN_DONE;
    log_place_copy(&scan->next, next);
    if (lies_between_groups(event->type))
        return SCAN_GO_ON;
    if (event_starts_group(event->type) && !begin_group(scan, event, error))
        return SCAN_FAILED;
    if (scan->stage == STAGE_FIRST_GROUP)
        log_place_copy(&scan->first_end, next);
    return (event->type == EVENT_TRANSACTION_PAYLOAD
                ? payload_unpack(&scan->payloads, event, take_inner, scan, error)
                : take_inner(scan, event, error))
               ? SCAN_GO_ON
               : SCAN_FAILED;
}

/* The server takes any offset on trust, so the file is read from its start. */
typedef struct Approach {
    const LogPlace *goal;
    LogPlace group;   /* the start of the one that the goal is in, or else the goal */
    bool is_at_event; /* or at the end of one */
    bool has_event;
} Approach;

static ScanStep approach(void *context, const Event *event, const LogPlace *next, Error *error)
{
    Approach *near = context;
    const LogPlace *goal = near->goal;
    if (strcmp(next->file, goal->file) != 0 || event->offset > goal->offset)
        return SCAN_DONE;
    bool is_boundary = event_starts_group(event->type) || lies_between_groups(event->type);
    if (is_boundary)
        near->group.offset = event->offset;
    near->is_at_event = event->offset == goal->offset || next->offset == goal->offset;
    near->has_event = event->offset == goal->offset;
    return near->has_event ? SCAN_DONE : SCAN_GO_ON;
}

static bool find_group_at(Scan *scan, LogPlace *from, Error *error)
{
    const LogPlace *goal = &scan->foreign->point.place;
    LogPoint beginning = {0};
    bool is_known = server_find_beginning(scan->server, &beginning, error);
    gtid_set_free(&beginning.gtids);
    if (!is_known)
        return false;
    if (log_place_compare(goal, &beginning.place) < 0)
        return FAIL(error, ERROR_PERMANENT,
                    "The binlog file %s was purged, and with it changes that are not delivered. "
                    "Start anew with run.",
                    goal->file);
    Approach near = {goal, .group = *goal};
    near.group.offset = FIRST_EVENT_OFFSET;
    *from = near.group;
    if (log_place_compare(goal, &scan->end.place) <= 0 &&
        !log_scan(scan->server->options, from, approach, &near, error))
        return false;
    if (!near.is_at_event)
        return FAIL(error, ERROR_PERMANENT,
                    "No event of this server's binlog starts at %s:%" PRIu64
                    ". Check the position, database.hostname and database.port.",
                    goal->file, goal->offset);
    *from = near.has_event ? near.group : *goal;
    return from->offset == goal->offset || scan->foreign->is_debeziums ||
           FAIL(error, ERROR_CONFIG,
                "--at: that is inside the transaction that starts at %s:%" PRIu64 ".", from->file,
                from->offset);
}

static bool check_gtids(Scan *scan, Error *error)
{
    Origins origins = {.options = scan->options, .is_mariadb = scan->server->is_mariadb};
    BinlogPosition position = {.by_gtid = true,
                               .resume = {{"", FIRST_EVENT_OFFSET}, scan->foreign->point.gtids}};
    Match covered = origins_covered(&origins, &scan->end.gtids, &position.resume.gtids, error);
    if (covered == MATCH_NO)
        return FAIL(error, ERROR_PERMANENT,
                    "The position has GTIDs that this server lacks. Check it, database.hostname "
                    "and database.port.");
    return covered == MATCH_YES &&
           history_check_purged(scan->server, scan->options, &position, error);
}

static bool read_log(Scan *scan, bool by_gtid, Error *error)
{
    const DatabaseOptions *options = scan->server->options;
    if (by_gtid)
        return check_gtids(scan, error) &&
               log_scan_after(options, &scan->foreign->point.gtids, take_event, scan, error);
    LogPlace from;
    return find_group_at(scan, &from, error) &&
           (dump_can_start_at(from.offset) ||
            FAIL(error, ERROR_PERMANENT,
                 "A reader cannot start more than 4 GB into a binlog file. Let the old one go on "
                 "into the next file.")) &&
           log_scan(options, &from, take_event, scan, error);
}

static bool find_gtids(Scan *scan, LogPoint *point, Error *error)
{
    Server *server = scan->server;
    if (server->is_mariadb)
        return server_find_gtids_at(server, &scan->scratch, point, error);
    ByteBuffer query = {.allocator = HEAP};
    buffer_put_text(&query, "SELECT GTID_SUBTRACT('");
    gtid_set_format(&scan->end.gtids, &query);
    buffer_put_text(&query, "', '");
    gtid_set_format(&scan->later, &query);
    buffer_put_text(&query, "')");
    Rows rows;
    return client_query(server->client, &scan->scratch, "find the GTIDs of a place in the binlog",
                        buffer_move_to(&query, &scan->scratch).data, &rows, error) &&
           ((rows.count > 0 && rows.cells[0][0] &&
             gtid_set_parse(&point->gtids, rows.cells[0][0])) ||
            FAIL(error, ERROR_PERMANENT,
                 "The server's GTIDs are in a form that Rowcast does not know."));
}

static bool check_names(const Scan *scan, const LogPlace *start, Error *error)
{
    return !*scan->nameless.file || log_place_compare(&scan->nameless, start) <= 0 ||
           FAIL(error, ERROR_PERMANENT,
                "Up to %s:%" PRIu64
                ", the binlog has rows of %s that are not delivered and lack the names "
                "of their columns, because binlog_row_metadata was not FULL. Let Debezium deliver "
                "those: "
                "start it again, wait until it has sent a later change, stop it, and adopt again.",
                scan->nameless.file, scan->nameless.offset, scan->nameless_table);
}

static void add_progress(const Scan *scan, json_object *position)
{
    json_object *progress = adopted_group_progress(&scan->group);
    if (!progress)
        return;
    json_object *unfinished = json_object_new_object();
    GroupId id = group_id_of(&scan->first, scan->server->has_gtids, scan->server->is_mariadb,
                             &scan->first_end);
    json_object_object_add(unfinished, id.text, json_object_get(progress));
    json_object_object_add(position, GROUP_PROGRESS_MEMBER, unfinished);
}

static json_object *make_position(Scan *scan, bool by_gtid, Error *error)
{
    Server *server = scan->server;
    LogPoint point = {scan->stage == STAGE_BEFORE ? scan->end.place : scan->start,
                      .gtids.is_mariadb = server->is_mariadb};
    if (by_gtid)
        gtid_set_copy(&point.gtids, &scan->foreign->point.gtids);
    bool is_sound = by_gtid || !server->has_gtids || find_gtids(scan, &point, error);
    bool is_delivered = adopted_group_is_delivered(&scan->group);
    if (is_delivered)
        point.place = scan->first_end;
    if (is_delivered && server->has_gtids && scan->first.has_gtid)
        gtid_set_add(&point.gtids, &scan->first.gtid);

    BinlogPosition start = {0};
    json_object *position = is_sound && check_names(scan, &point.place, error) &&
                                    history_start(server, &point, &start, error)
                                ? binlog_position_to_json(&start)
                                : NULL;
    if (position && !is_delivered)
        add_progress(scan, position);
    binlog_position_free(&start);
    gtid_set_free(&point.gtids);
    return position;
}

json_object *adopted_start_find(Server *server, const Options *options,
                                const ForeignPosition *foreign, Error *error)
{
    Scan scan = {server,
                 options,
                 foreign,
                 .scratch.allocator = HEAP,
                 .payloads.buffer.allocator = HEAP,
                 .group = {options, server->is_mariadb, foreign->point.place.offset,
                           foreign->events, foreign->rows, .arena.allocator = HEAP,
                           .scratch.allocator = HEAP},
                 .later.is_mariadb = server->is_mariadb};
    bool by_gtid = foreign->has_gtids && server->has_gtids &&
                   !(options->resumes_by_file && foreign->is_debeziums);
    json_object *position =
        server_find_end(server, &scan.end, error) && read_log(&scan, by_gtid, error)
            ? make_position(&scan, by_gtid, error)
            : NULL;
    adopted_group_free(&scan.group);
    gtid_set_free(&scan.end.gtids);
    gtid_set_free(&scan.later);
    payload_reader_free(&scan.payloads);
    arena_free(&scan.scratch);
    return position;
}
