/* A place in the log of one history of one server. */
#pragma once

#include "core/error.h"
#include "runtime/json.h"

#include <stdint.h>

typedef uint64_t Lsn;

#define LSN_FORMAT "%X/%X"
#define LSN_PARTS(lsn) (unsigned)((lsn) >> 32), (unsigned)(lsn)

/* 0 if `text` is not one. */
Lsn lsn_parse(const char *text);

/* The checksum of a record, which no other history has in that place. */
typedef struct WalAnchor {
    Lsn lsn;
    uint32_t checksum;
} WalAnchor;

/* From its bytes in the log. */
uint32_t wal_anchor_checksum(const char *bytes);

enum { SLOT_NAME_LENGTH_MAX = 63 };

/* The member of a position that names the slot of which its own is a copy. */
#define POSITION_ORIGINAL_SLOT "original_slot"

/* The last change that Debezium delivered, of a transaction that commits after the position. */
typedef struct AdoptedChange {
    uint32_t xid; /* 0 if there is none */
    Lsn lsn;
    uint64_t count; /* of the changes with that position, up to this one */
} AdoptedChange;

typedef struct WalPosition {
    uint64_t system_id;
    uint32_t timeline;
    Lsn lsn;         /* every commit before it is delivered; 0 while the slot is being created */
    Lsn last_commit; /* the end of the last one that had output, or 0 */
    Lsn unfinished_commit; /* if it is past `lsn`, the end of a transaction that is partly delivered
                            */
    uint64_t delivered_changes; /* of that one */
    bool follows_publication;   /* so that dropping it cannot let out what it hid */
    WalAnchor anchor;           /* in the last commit of which anything was delivered, or all 0 */
    Lsn quiet_since;      /* unless it is 0, there was nothing to deliver from here to `lsn` */
    bool is_from_standby; /* whose stream passes to later timelines without a sign */
    AdoptedChange adopted;
} WalPosition;

/* The end of all that a server must have to go on from the position. */
Lsn wal_position_delivered_end(const WalPosition *position);

json_object *wal_position_to_json(const WalPosition *position, const char *database,
                                  const char *slot);

/* Refuses the position of another database or slot. */
bool wal_position_from_json(json_object *json, const char *database, const char *slot,
                            WalPosition *position, Error *error);
