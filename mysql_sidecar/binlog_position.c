#include "binlog_position.h"

#include "runtime/system.h"

#include <stdio.h>

void log_point_copy(LogPoint *to, const LogPoint *from)
{
    log_place_copy(&to->place, &from->place);
    gtid_set_copy(&to->gtids, &from->gtids);
}

void binlog_position_copy(BinlogPosition *to, const BinlogPosition *from)
{
    memcpy(to->server, from->server, sizeof to->server);
    to->by_gtid = from->by_gtid;
    log_point_copy(&to->delivered, &from->delivered);
    log_point_copy(&to->resume, &from->resume);
    log_place_copy(&to->anchor, &from->anchor);
    to->anchor_fingerprint = from->anchor_fingerprint;
}

void binlog_position_free(BinlogPosition *position)
{
    gtid_set_free(&position->delivered.gtids);
    gtid_set_free(&position->resume.gtids);
    *position = (BinlogPosition){0};
}

static json_object *place_to_json(const LogPlace *place)
{
    json_object *json = json_object_new_object();
    json_set_text(json, "file", place->file);
    json_object_object_add(json, "offset", json_object_new_int64((int64_t)place->offset));
    return json;
}

static json_object *point_to_json(const LogPoint *point, bool by_gtid)
{
    json_object *json = place_to_json(&point->place);
    ByteBuffer gtids = {.allocator = HEAP};
    gtid_set_format(&point->gtids, &gtids);
    json_set_text(json, "gtids", by_gtid ? buffer_text(&gtids) : NULL);
    buffer_free(&gtids);
    return json;
}

json_object *binlog_position_to_json(const BinlogPosition *position)
{
    json_object *json = point_to_json(&position->delivered, position->by_gtid);
    json_object *resume = point_to_json(&position->resume, position->by_gtid);
    if (json_object_equal(json, resume))
        json_object_put(resume);
    else
        json_object_object_add(json, "resume", resume);
    json_set_text(json, "server", position->server);
    json_object *anchor = place_to_json(&position->anchor);
    json_object_object_add(anchor, "fingerprint",
                           json_object_new_int64(position->anchor_fingerprint));
    json_object_object_add(json, "anchor", anchor);
    return json;
}

static bool place_from_json(json_object *json, LogPlace *place)
{
    snprintf(place->file, sizeof place->file, "%s", json_member_text(json, "file"));
    place->offset = json_object_get_uint64(json_object_object_get(json, "offset"));
    return *place->file && place->offset >= FIRST_EVENT_OFFSET;
}

static bool point_from_json(json_object *json, bool is_mariadb, LogPoint *point)
{
    point->gtids.is_mariadb = is_mariadb;
    return place_from_json(json, &point->place) &&
           gtid_set_parse(&point->gtids, json_member_text(json, "gtids"));
}

bool binlog_position_from_json(json_object *json, bool is_mariadb, BinlogPosition *position,
                               Error *error)
{
    json_object *resume = json_object_object_get(json, "resume");
    json_object *anchor = json_object_object_get(json, "anchor");
    snprintf(position->server, sizeof position->server, "%s", json_member_text(json, "server"));
    position->by_gtid = json_object_object_get(json, "gtids") != NULL;
    position->anchor_fingerprint =
        (uint32_t)json_object_get_int64(json_object_object_get(anchor, "fingerprint"));
    return (point_from_json(json, is_mariadb, &position->delivered) &&
            point_from_json(resume ? resume : json, is_mariadb, &position->resume) &&
            place_from_json(anchor, &position->anchor)) ||
           FAIL(error, ERROR_PERMANENT,
                "The stored position is not one of %s. Check database.hostname and database.port, "
                "or give this connector a name of its own.",
                is_mariadb ? "MariaDB" : "MySQL");
}
