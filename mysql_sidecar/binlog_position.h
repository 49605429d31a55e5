/* A place in the binlog of one history of one server. */
#pragma once

#include "event.h"
#include "gtids.h"
#include "runtime/json.h"

/* Between two transactions. */
typedef struct LogPoint {
    LogPlace place;
    GtidSet gtids;
} LogPoint;

typedef struct BinlogPosition {
    char server[64]; /* MySQL's UUID, or MariaDB's server id */
    bool by_gtid;
    LogPoint delivered;
    LogPoint resume; /* earlier, where a prepared XA transaction must be read again */

    /* An event that has been read. A reset log reuses names, offsets and GTIDs, but not this. */
    LogPlace anchor;
    uint32_t anchor_fingerprint;
} BinlogPosition;

void log_point_copy(LogPoint *to, const LogPoint *from);
void binlog_position_copy(BinlogPosition *to, const BinlogPosition *from);
void binlog_position_free(BinlogPosition *position);

json_object *binlog_position_to_json(const BinlogPosition *position);

/* `position` is empty before. */
bool binlog_position_from_json(json_object *json, bool is_mariadb, BinlogPosition *position,
                               Error *error);
