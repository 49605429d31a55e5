#include "binlog_steward.h"

#include "adopted_start.h"
#include "blind_spots.h"
#include "catalog.h"
#include "declaration.h"
#include "group_progress.h"
#include "runtime/system.h"
#include "source_block.h"

#include <stdio.h>
#include <stdlib.h>

/* The server does not say which reader has which id, and shows other users' connections only in its
 * performance schema. Where that is off or closed to us, there may be any. */
static bool may_have_readers(Server *server, Arena *arena)
{
    Rows rows;
    return !client_query(server->client, arena, "look for readers of the binlog",
                         "SELECT 1 FROM performance_schema.threads WHERE processlist_command LIKE "
                         "'Binlog Dump%' UNION SELECT 1 FROM DUAL WHERE NOT @@performance_schema",
                         &rows, &(Error){0}) ||
           rows.count > 0;
}

static bool check_no_reader(Server *server, Arena *arena, TaskState state, Error *error)
{
    if (state == TASK_RUNNING)
        return !may_have_readers(server, arena) || FAIL(error, ERROR_TRANSIENT,
                                                        "Debezium is still running. Stop it first, "
                                                        "with PUT /connectors/NAME/stop; a pause "
                                                        "is not enough. If its worker is gone for "
                                                        "good, add --set status.storage.topic=");
    Rows own;
    return client_query(
               server->client, arena, "look for readers of the binlog",
               "SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%' "
               "AND user = SUBSTRING_INDEX(USER(), '@', 1)",
               &own, error) &&
           (own.count == 0 || FAIL(error, ERROR_TRANSIENT,
                                   "The connection %s reads the binlog as this user, so Debezium "
                                   "may be still running. Stop "
                                   "it first. The server notices that only at its next change or "
                                   "within minutes; KILL %s; "
                                   "ends it now. If it is another connector's, set "
                                   "status.storage.topic as the worker does, so "
                                   "that Kafka Connect can tell.",
                                   own.cells[0][0], own.cells[0][0]));
}

static bool check_stopped(const Options *options, TaskState state, Error *error)
{
    enum { PATIENCE_MILLIS = 2000, POLL_MILLIS = 100 };
    if (state == TASK_STOPPED)
        return true;
    Server server = {0};
    Arena arena = {.allocator = HEAP};
    bool is_open = server_open(&server, options, error);
    int64_t deadline = clock_millis() + PATIENCE_MILLIS;
    while (is_open && !check_no_reader(&server, &arena, state, &(Error){0}) &&
           clock_millis() < deadline)
        sleep_millis(POLL_MILLIS);
    bool is_stopped = is_open && check_no_reader(&server, &arena, state, error);
    arena_free(&arena);
    server_close(&server);
    return is_stopped;
}

static bool parse_offset(json_object *offset, ForeignPosition *foreign, Error *error)
{
    LogPlace *place = &foreign->point.place;
    const char *gtids = json_member_text(offset, "gtids");
    snprintf(place->file, sizeof place->file, "%s", json_member_text(offset, "file"));
    place->offset = json_object_get_uint64(json_object_object_get(offset, "pos"));
    foreign->is_debeziums = true;
    foreign->has_gtids = *gtids != '\0';
    foreign->events = json_object_get_int64(json_object_object_get(offset, "event"));
    foreign->rows = json_object_get_int64(json_object_object_get(offset, "row"));
    return (*place->file && place->offset >= FIRST_EVENT_OFFSET && foreign->events >= 0 &&
            foreign->rows >= 0 && gtid_set_parse(&foreign->point.gtids, gtids)) ||
           FAIL(error, ERROR_CONFIG, "The offset %.2000s is not one of %s.", json_text(offset),
                foreign->point.gtids.is_mariadb ? "MariaDB" : "MySQL");
}

static bool parse_typed(const Server *server, const char *text, ForeignPosition *foreign,
                        Error *error)
{
    LogPlace *place = &foreign->point.place;
    const char *colon = strrchr(text, ':');
    char *end = NULL;
    /* Only a file's name has a dot. */
    if (strchr(text, '.') && colon) {
        snprintf(place->file, sizeof place->file, "%.*s", (int)(colon - text), text);
        place->offset = strtoull(colon + 1, &end, 10);
    }
    foreign->has_gtids =
        !end && gtid_set_parse(&foreign->point.gtids, text) && foreign->point.gtids.count > 0;
    if (foreign->has_gtids)
        return server->has_gtids ||
               FAIL(error, ERROR_CONFIG,
                    "--at: the server's gtid_mode is not ON. Give FILE:OFFSET.");
    return (end && !*end && place->offset >= FIRST_EVENT_OFFSET) ||
           FAIL(error, ERROR_CONFIG,
                "--at: \"%.200s\" is neither FILE:OFFSET, such as binlog.000042:4, nor a set of "
                "GTIDs.",
                text);
}

static bool parse_position(const Server *server, const Adoption *adoption, ForeignPosition *foreign,
                           Error *error)
{
    foreign->point.gtids.is_mariadb = server->is_mariadb;
    if (adoption->at)
        return parse_typed(server, adoption->at, foreign, error);
    if (adoption->offset)
        return parse_offset(adoption->offset, foreign, error);
    return FAIL(error, ERROR_CONFIG, "%s",
                adoption->lacks_offset
                    ? adoption->lacks_offset
                    : "Nothing says where to go on. Give the worker's file with --worker, or set "
                      "offset.storage.topic, or give a position with --at.");
}

static void survey_described(Survey *survey, Arena *arena, const VersionContext *context,
                             TableName name, const Description *description)
{
    Error misfit;
    if (description->kind == TABLE_SEQUENCE || description->column_count == 0)
        return;
    const TableVersion *version =
        description->kind != TABLE_VERSIONED || refuse_versioned(name, &misfit)
            ? table_version_new(arena, context, name, declaration_as_map(arena, description),
                                description, &misfit)
            : NULL;
    if (version)
        survey_table(survey, version->plan);
    else
        survey_add(survey, FINDING_MISFIT, misfit.message);
}

static bool survey_tables(Server *server, Adoption *adoption, Error *error)
{
    const Options *options = adoption->options;
    SourceLayout layout;
    source_block_lay_out_for(&layout, options, server->is_mariadb);
    Planner planner = planner_new(options, &layout.connector, "");
    Charsets charsets = {0};
    Arena arena = {.allocator = HEAP};
    TableName *names = NULL;
    size_t count = 0;
    bool read =
        charsets_load(&charsets, server->client, error) &&
        catalog_list(server, options, catalog_has_table, adoption->arena, &names, &count, error);
    for (size_t taken; read && count > 0; names += taken, count -= taken, arena_reset(&arena)) {
        Description *found = ARENA_NEW(&arena, Description, CATALOG_BATCH_MAX);
        taken = catalog_describe_some(server, &arena, names, count, found, error);
        read = taken > 0;
        for (size_t i = 0; i < taken; i++)
            survey_described(&adoption->survey, &arena,
                             &(VersionContext){&planner, &charsets, server->is_mariadb}, names[i],
                             &found[i]);
    }
    arena_free(&arena);
    charsets_free(&charsets);
    return read;
}

static void describe(Adoption *adoption)
{
    json_object *position = adoption->position;
    const char *gtids = json_member_text(position, "gtids");
    buffer_format(&adoption->report, "Rowcast goes on from %s:%s%s%s, with no snapshot.\n",
                  json_member_text(position, "file"), json_member_text(position, "offset"),
                  *gtids ? " after the GTIDs " : "", gtids);
    if (json_object_object_get(position, GROUP_PROGRESS_MEMBER))
        buffer_put_text(&adoption->report,
                        "Of the transaction there, it sends only what Debezium has not.\n");
    if (adoption->offset)
        adoption->way_back = arena_format(adoption->arena,
                                          "That needs Debezium's schema history, and the binlog "
                                          "from %s on. Keep both until you are sure.",
                                          json_member_text(adoption->offset, "file"));
}

/* The connection is idle for as long as the log takes to read. */
static bool plan(Adoption *adoption, Error *error)
{
    const Options *options = adoption->options;
    Server server = {0};
    ForeignPosition foreign = {0};
    bool is_planned =
        server_open(&server, options, error) &&
        parse_position(&server, adoption, &foreign, error) &&
        client_execute(server.client, "set up the session", "SET wait_timeout = 86400", error) &&
        blind_spots_check_filters(&server, options, error) &&
        catalog_take_census(&server, options, error) && survey_tables(&server, adoption, error) &&
        (adoption->position = adopted_start_find(&server, options, &foreign, error));
    if (is_planned)
        describe(adoption);
    gtid_set_free(&foreign.point.gtids);
    server_close(&server);
    return is_planned;
}

const Steward BINLOG_STEWARD = {.check_stopped = check_stopped, .plan = plan};
