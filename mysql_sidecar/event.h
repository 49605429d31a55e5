/* Binlog events: their common header, their checksums, and their places in the log. */
#pragma once

#include "core/error.h"
#include "cursor.h"

enum {
    EVENT_HEADER_SIZE = 19,
    EVENT_SIZE_MAX =
        1024 * 1024 * 1024, /* the protocol's limit, which we also hold unpacked data to */
    FIRST_EVENT_OFFSET = 4,
    LOG_NAME_SIZE = 512,
    EVENT_FLAG_IGNORABLE = 0x80,
};

typedef enum EventType {
    EVENT_QUERY = 2,
    EVENT_STOP = 3,
    EVENT_ROTATE = 4,
    EVENT_INTVAR = 5,
    EVENT_APPEND_BLOCK = 9,
    EVENT_DELETE_FILE = 11,
    EVENT_RAND = 13,
    EVENT_USER_VAR = 14,
    EVENT_FORMAT_DESCRIPTION = 15,
    EVENT_XID = 16,
    EVENT_BEGIN_LOAD_QUERY = 17,
    EVENT_EXECUTE_LOAD_QUERY = 18,
    EVENT_TABLE_MAP = 19,
    EVENT_WRITE_ROWS_V1 = 23, /* each such three goes on with update and delete */
    EVENT_INCIDENT = 26,
    EVENT_HEARTBEAT = 27,
    EVENT_IGNORABLE = 28,
    EVENT_ROWS_QUERY = 29,
    EVENT_WRITE_ROWS = 30,
    EVENT_GTID = 33,
    EVENT_ANONYMOUS_GTID = 34,
    EVENT_PREVIOUS_GTIDS = 35,
    EVENT_TRANSACTION_CONTEXT = 36,
    EVENT_VIEW_CHANGE = 37,
    EVENT_XA_PREPARE = 38,
    EVENT_PARTIAL_UPDATE_ROWS = 39,
    EVENT_TRANSACTION_PAYLOAD = 40,
    EVENT_HEARTBEAT_V2 = 41,
    EVENT_TAGGED_GTID = 42,
    /* MariaDB's own. */
    EVENT_ANNOTATE_ROWS = 160,
    EVENT_BINLOG_CHECKPOINT = 161,
    EVENT_MARIADB_GTID = 162,
    EVENT_GTID_LIST = 163,
    EVENT_START_ENCRYPTION = 164,
    EVENT_QUERY_COMPRESSED = 165,
    EVENT_WRITE_ROWS_COMPRESSED_V1 = 166,
    EVENT_WRITE_ROWS_COMPRESSED = 169,
} EventType;

typedef struct Event {
    unsigned type;
    unsigned flags;
    bool is_damaged; /* rows that fail their checksum, which a user may choose to lose */
    uint32_t seconds;
    uint32_t server_id;
    uint64_t offset; /* of its start in its file; 0 for one that the server made up for us */
    Bytes body;      /* without the header and the checksum */
} Event;

typedef struct LogPlace {
    char file[LOG_NAME_SIZE];
    uint64_t offset;
} LogPlace;

/* Quicker than an assignment, since names are short. */
static inline void log_place_copy(LogPlace *to, const LogPlace *from)
{
    memcpy(to->file, from->file, strlen(from->file) + 1);
    to->offset = from->offset;
}

/* The dump command has 32 bits for the offset, and a file can be larger. */
static inline bool dump_can_start_at(uint64_t offset)
{
    return offset <= UINT32_MAX;
}

/* The place itself, or else the start of its file. */
static inline LogPlace dump_start_for(LogPlace place)
{
    if (!dump_can_start_at(place.offset))
        place.offset = FIRST_EVENT_OFFSET;
    return place;
}

/* By the number in the file's name, then by offset. */
int log_place_compare(const LogPlace *a, const LogPlace *b);
uint64_t log_file_number(const char *file);

/* Follows one dump. `{0}` is its start. */
typedef struct LogReader {
    LogPlace next;
    bool has_checksums;
} LogReader;

bool log_reader_take(LogReader *reader, Bytes packet, Event *event, Error *error);

/* For an event inside a compressed transaction, which has no checksum and no place. */
bool event_parse(Bytes whole, Event *event);

/* Tells an event from one that a reset log has at the same place. */
uint32_t event_fingerprint(const Event *event);

#define DAMAGED "fails its checksum: the binlog is damaged, or was damaged on its way."

/* For `return MALFORMED(error, "a table map");` */
#define MALFORMED(error, what) \
    FAIL(error, ERROR_PERMANENT, \
         "The binlog holds %s that is malformed, or of a kind that Rowcast does not know.", what)
