/* The bodies of the events that frame a transaction. Each parser is false for a malformed one. */
#pragma once

#include "core/options.h"
#include "event.h"
#include "gtids.h"

typedef struct GroupStart {
    bool has_gtid;
    Gtid gtid;
    int64_t commit_micros;    /* 0 where the log does not say */
    bool opens_transaction;   /* MariaDB logs no BEGIN */
    bool is_unfinished_alter; /* MariaDB may log an ALTER when it starts, and again if it fails */
} GroupStart;

static inline bool event_starts_group(unsigned type)
{
    return type == EVENT_GTID || type == EVENT_ANONYMOUS_GTID || type == EVENT_TAGGED_GTID ||
           type == EVENT_MARIADB_GTID;
}

bool group_start_parse(const Event *event, GroupStart *start);

typedef struct Query {
    uint32_t thread;
    Bytes database;
    Bytes text;
    uint32_t collation; /* of the text; 0 if it is not given */
    uint64_t sql_mode;
} Query;

static inline bool event_is_query(unsigned type)
{
    return type == EVENT_QUERY || type == EVENT_QUERY_COMPRESSED ||
           type == EVENT_EXECUTE_LOAD_QUERY;
}

bool query_parse(const Event *event, Arena *scratch, Query *query);

/* `xid` is spelled as in the server's own XA COMMIT. */
bool xa_prepare_parse(const Event *event, Arena *scratch, bool *is_one_phase, const char **xid);

typedef struct RowsKind {
    Operation operation;
    bool has_extra_data;
    bool is_compressed;
    bool is_partial;
} RowsKind;

/* False for an event that holds no rows. */
bool rows_kind_of(unsigned type, RowsKind *kind);

enum { TABLE_ID_SIZE = 6, ROWS_FLAG_ENDS_STATEMENT = 1 };

typedef struct RowsBody {
    uint64_t width;
    Bytes first; /* a bit for each column that a row's first image has */
    Bytes second;
    Cursor rows;
} RowsBody;

bool rows_parse(const Event *event, RowsKind kind, Arena *scratch, RowsBody *body);

/* MariaDB's zlib framing, for events and for columns. */
bool mariadb_inflate(Bytes compressed, bool may_be_raw, Arena *scratch, Bytes *plain);
