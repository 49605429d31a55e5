#include "wal_position.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Lsn lsn_parse(const char *text)
{
    char *end;
    Lsn high = strtoul(text, &end, 16);
    return *end == '/' ? high << 32 | strtoul(end + 1, NULL, 16) : 0;
}

uint32_t wal_anchor_checksum(const char *bytes)
{
    uint32_t checksum;
    memcpy(&checksum, bytes, sizeof checksum);
    return le32toh(checksum);
}

Lsn wal_position_delivered_end(const WalPosition *position)
{
    return position->unfinished_commit > position->lsn ? position->unfinished_commit
           : position->quiet_since                     ? position->quiet_since
                                                       : position->lsn;
}

static void add_lsn(json_object *json, const char *name, Lsn lsn)
{
    char text[sizeof "FFFFFFFF/FFFFFFFF"];
    snprintf(text, sizeof text, LSN_FORMAT, LSN_PARTS(lsn));
    json_set_text(json, name, lsn ? text : NULL);
}

json_object *wal_position_to_json(const WalPosition *position, const char *database,
                                  const char *slot)
{
    /* As text, because many JSON readers would round it. */
    char system_id[sizeof "18446744073709551615"];
    snprintf(system_id, sizeof system_id, "%" PRIu64, position->system_id);
    json_object *json = json_object_new_object();
    add_lsn(json, "lsn", position->lsn);
    add_lsn(json, "last_commit", position->last_commit);
    if (position->unfinished_commit > position->lsn) {
        add_lsn(json, "unfinished_commit", position->unfinished_commit);
        json_object_object_add(json, "delivered_changes",
                               json_object_new_uint64(position->delivered_changes));
    }
    if (position->quiet_since && position->quiet_since < position->lsn)
        add_lsn(json, "quiet_since", position->quiet_since);
    if (position->anchor.lsn) {
        add_lsn(json, "anchor", position->anchor.lsn);
        json_object_object_add(json, "anchor_checksum",
                               json_object_new_int64(position->anchor.checksum));
    }
    json_set_text(json, "slot", slot);
    json_set_text(json, "database", database);
    json_set_text(json, "system_id", system_id);
    json_object_object_add(json, "timeline", json_object_new_int64(position->timeline));
    if (position->is_from_standby)
        json_object_object_add(json, "standby", json_object_new_boolean(true));
    if (position->follows_publication)
        json_object_object_add(json, "follows_publication", json_object_new_boolean(true));
    if (position->adopted.xid) {
        json_object *adopted = json_object_new_object();
        json_object_object_add(adopted, "xid", json_object_new_int64(position->adopted.xid));
        add_lsn(adopted, "lsn", position->adopted.lsn);
        json_object_object_add(adopted, "count", json_object_new_uint64(position->adopted.count));
        json_object_object_add(json, "adopted", adopted);
    }
    return json;
}

bool wal_position_from_json(json_object *json, const char *database, const char *slot,
                            WalPosition *position, Error *error)
{
    *position = (WalPosition){
        .system_id = strtoull(json_member_text(json, "system_id"), NULL, 10),
        .timeline = (uint32_t)strtoul(json_member_text(json, "timeline"), NULL, 10),
        .lsn = lsn_parse(json_member_text(json, "lsn")),
        .last_commit = lsn_parse(json_member_text(json, "last_commit")),
        .unfinished_commit = lsn_parse(json_member_text(json, "unfinished_commit")),
        .delivered_changes = strtoull(json_member_text(json, "delivered_changes"), NULL, 10),
        .follows_publication =
            json_object_get_boolean(json_object_object_get(json, "follows_publication")) != 0,
        .anchor = {lsn_parse(json_member_text(json, "anchor")),
                   (uint32_t)strtoul(json_member_text(json, "anchor_checksum"), NULL, 10)},
        .quiet_since = lsn_parse(json_member_text(json, "quiet_since")),
        .is_from_standby = json_object_get_boolean(json_object_object_get(json, "standby")) != 0,
    };
    json_object *adopted = json_object_object_get(json, "adopted");
    position->adopted =
        (AdoptedChange){(uint32_t)strtoul(json_member_text(adopted, "xid"), NULL, 10),
                        lsn_parse(json_member_text(adopted, "lsn")),
                        strtoull(json_member_text(adopted, "count"), NULL, 10)};
    json_object *lsn;
    if (!position->system_id || !position->timeline ||
        !json_object_object_get_ex(json, "lsn", &lsn) || (lsn && !position->lsn))
        return FAIL(error, ERROR_PERMANENT,
                    "The stored position is not one of PostgreSQL: %s. Give this connector a name "
                    "of its own.",
                    json_text(json));
    const char *stored_slot = json_member_text(json, "slot");
    const char *stored_database = json_member_text(json, "database");
    if (strcmp(stored_slot, slot) == 0 && strcmp(stored_database, database) == 0)
        return true;
    if (position->lsn == 0) {
        /* Nothing was ever read under the other names. */
        *position = (WalPosition){0};
        return true;
    }
    return FAIL(error, ERROR_CONFIG,
                "The stored position is that of slot \"%s\" in database \"%s\". Set slot.name and "
                "database.dbname back, or give this connector a name of its own.",
                stored_slot, stored_database);
}
