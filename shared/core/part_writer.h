/* The rows of one part of a snapshot, as messages. Parts are read side by side, so each message
 * announces its own routes.
 *
 * Only whoever delivers them knows which row is a table's first or last. So a part's first and last
 * rows are edges: each has a message of its own, with one record for every marker, or with none
 * where a transform drops the row. */
#pragma once

#include "core/encoder.h"

typedef enum Marker {
    MARKER_MIDDLE,
    MARKER_FIRST,
    MARKER_FIRST_OF_TABLE,
    MARKER_LAST_OF_TABLE,
    MARKER_LAST,
    MARKER_COUNT,
} Marker;

typedef struct PartMessage {
    Bytes bytes; /* missing if there is none yet */
    bool is_edge;
    int32_t row_count;
} PartMessage;

/* `{encoder, plan, {.allocator = …}}` is a writer at the start of a part. It is the encoder's only
 * user. */
typedef struct PartWriter {
    Encoder *encoder;
    TablePlan *plan;
    ByteBuffer message;
    int32_t row_count;
    bool is_incremental; /* then no row is an edge */
    bool is_edge;
    bool has_begun;
} PartWriter;

/* Whether the message must be taken before the next row. Taking it is due at the end too. */
bool part_writer_is_due(const PartWriter *writer, bool next_is_last);

/* Good until the next row. */
PartMessage part_writer_take(PartWriter *writer);

/* `row` has only `after` and `source`. */
bool part_writer_put(PartWriter *writer, Change row, bool is_last, Error *error);

/* Appends an edge's routes and one of its records. */
void part_edge_choose(Bytes edge, Marker marker, ByteBuffer *out);
