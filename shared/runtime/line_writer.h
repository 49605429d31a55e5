/* Records of any encoding as lines of JSON. */
#pragma once

#include "core/frames.h"
#include "core/writer.h"

typedef struct LineWriter {
    bool is_readable;
    bool has_met_json;
    Writer writer;
    Arena scratch;
    ByteBuffer key;
    ByteBuffer value;
} LineWriter;

LineWriter line_writer_new(bool is_readable);
void line_writer_free(LineWriter *lines);

typedef struct LineRoute LineRoute;

/* NULL on failure. */
LineRoute *line_route_new(LineWriter *lines, const Route *route, Error *error);
void line_route_delete(LineRoute *route);

/* Takes a value from the front of a run of Avro datums. False if it does not fit the schema. */
bool line_route_take_value(const LineRoute *route, Bytes *datums, Bytes *value);

bool line_writer_put(LineWriter *lines, const LineRoute *route, const Record *record,
                     ByteBuffer *out, Error *error);
