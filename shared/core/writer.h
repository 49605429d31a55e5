/* An output format. A plan calls the structural functions once, when it is compiled, and keeps the
 * bytes that they wrote. Only write_value() runs for each row. A format leaves NULL the
 * structural functions for which it writes nothing. */
#pragma once

#include "core/schema.h"

typedef struct Writer Writer;

struct Writer {
    void (*open_document)(const Writer *writer, ByteBuffer *out, const Schema *schema,
                          Arena *scratch);
    void (*close_document)(ByteBuffer *out);
    void (*open_struct)(ByteBuffer *out, const Schema *schema);
    void (*open_field)(ByteBuffer *out, const Schema *parent, size_t index);
    void (*close_struct)(ByteBuffer *out);
    void (*write_null)(ByteBuffer *out, const Schema *schema);
    void (*write_value)(const Writer *writer, ByteBuffer *out, const Schema *schema,
                        const Cell *value, Arena *scratch);
    /* If set, it writes a key, value or header that is one cell, and NULL is Kafka's null. */
    void (*write_bare)(const Writer *writer, ByteBuffer *out, const Schema *schema,
                       const Cell *value, Arena *scratch);
    bool null_becomes_default;
    char sparse_separator; /* if set, null fields are left out, and this stands between the rest */
};

/* Any converted cell, NULL included. */
void writer_put(const Writer *writer, ByteBuffer *out, const Schema *schema, const Cell *value,
                Arena *scratch);

/* For write_value(), when it meets a struct. */
void writer_put_struct(const Writer *writer, ByteBuffer *out, const Schema *schema,
                       const Cell *value, Arena *scratch);
