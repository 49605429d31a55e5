/* The plugin may not read a table. So it hands a change that wants columns from there to the relay,
 * which hands it to rowcast.reselect(). Values go as text, since any caller could forge a tuple. */
#pragma once

#include "session.h"

/* What the session had before the change's records. */
typedef struct ReselectMark {
    size_t output_length;
    int64_t event_count;
} ReselectMark;

typedef struct LoggedRows {
    Relation relation;
    HeapTuple tuples[2]; /* by ROW_BEFORE and ROW_AFTER */
    size_t size;         /* of their values, unpacked */
} LoggedRows;

/* Call between the change's records and batch_close(). */
void reselect_request_put(Session *session, CachedTable *table, const LoggedRows *logged,
                          const Change *change, ReselectMark mark);

typedef struct RequestedColumn {
    const char *name;
    Oid type;
    int32 modifier;
    CellState states[2];  /* by ROW_BEFORE and ROW_AFTER */
    const char *texts[2]; /* of each CELL_VALUE */
} RequestedColumn;

typedef struct ReselectRequest {
    Oid table;
    Operation operation;
    bool has_before;
    const char *run_id;
    int64 commit_micros;
    Cell source[SOURCE_CELL_COUNT];
    Bytes transaction;
    int64_t event_count; /* before it, in its transaction */
    int64_t table_event_count;
    RequestedColumn *columns;
    size_t column_count;
} ReselectRequest;

/* Raises an error if it is malformed. It points into `bytes`. */
ReselectRequest reselect_request_parse(Bytes bytes, Arena *arena);
