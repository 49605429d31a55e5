/* Debezium's records for one table, as shapes. */
#pragma once

#include "core/connector.h"
#include "core/shape.h"

/* Every kind has its own programs, so that nothing is decided again for each row. */
typedef enum RecordKind {
    RECORD_CREATE,
    RECORD_READ,
    RECORD_UPDATE,
    RECORD_UPDATE_WITHOUT_BEFORE,
    RECORD_DELETE,
    RECORD_DELETE_WITHOUT_BEFORE,
    RECORD_TOMBSTONE,
    RECORD_TRUNCATE,
    RECORD_OLD_KEY_DELETE, /* a change of key is these three */
    RECORD_OLD_KEY_TOMBSTONE,
    RECORD_NEW_KEY_CREATE,
    RECORD_KIND_COUNT,
} RecordKind;

/* The cells of ROW_CLOCKS: when the source committed the change, and when it was encoded. */
typedef enum ClockCell {
    CLOCK_SOURCE_MILLIS,
    CLOCK_SOURCE_MICROS,
    CLOCK_SOURCE_NANOS,
    CLOCK_NOW_MILLIS,
    CLOCK_NOW_MICROS,
    CLOCK_NOW_NANOS,
    CLOCK_SNAPSHOT_MARKER, /* of a row that is read: its place in the snapshot */
    CLOCK_CELL_COUNT,
} ClockCell;

typedef struct ColumnField {
    const char *name;
    size_t column;
    const Mapping *mapping;
} ColumnField;

/* A table after the options have chosen, named and mapped its columns. */
typedef struct TableLayout {
    const Options *options;
    const Connector *connector;
    const char *run_id;
    const Table *table;
    const char *topic;
    const char *origin; /* a last field of the key, or NULL */
    ColumnField *key;
    size_t key_count;
    ColumnField *row;
    size_t row_count;
} TableLayout;

typedef struct HeaderDraft {
    const char *name;
    const Shape *value;
} HeaderDraft;

/* A record before it is compiled: what a transform rewrites. A null key or value keeps its shape,
 * so that all of a table's records share their schemas. */
typedef struct RecordDraft {
    const char *topic;
    bool has_partition; /* otherwise its key picks one */
    int32_t partition;
    const Shape *key; /* NULL for a table without one */
    const Shape *value;
    bool key_is_null;
    bool value_is_null;
    bool is_of_signal_table;
    const Shape *timestamp; /* in milliseconds; NULL unless a transform gives it one */
    bool sends_timestamp;   /* otherwise it is as good as the producer's own */
    HeaderDraft *headers;
    size_t header_count;
} RecordDraft;

RecordDraft envelope_draft(Arena *arena, const TableLayout *layout, RecordKind kind);

/* NULL for a table without a key. */
const Shape *envelope_key(Arena *arena, const TableLayout *layout, RowId row);

const Shape *envelope_row(Arena *arena, const TableLayout *layout, RowId row);

/* The parts that other kinds of record have too. */
const Shape *envelope_source(Arena *arena, const TableLayout *layout, bool is_read);
const Shape *envelope_transaction(Arena *arena, const Options *options);
void envelope_add_context_headers(Arena *arena, const TableLayout *layout, RecordDraft *draft);
