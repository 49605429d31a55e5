/* Values and schemas as Kafka's JsonConverter writes them, byte for byte. */
#pragma once

#include "core/writer.h"

typedef struct JsonStyle {
    bool with_schema;
    bool decimals_as_numbers;
    bool null_becomes_default;
} JsonStyle;

Writer json_writer(JsonStyle style);

/* JsonConverter's default form of a value, for writers that differ from it in a few types. */
void json_write_value(const Writer *writer, ByteBuffer *out, const Schema *schema,
                      const Cell *value, Arena *scratch);

void json_put_string(ByteBuffer *out, Bytes text);
size_t json_string_size(Bytes text); /* without its quotes */
void json_put_text(ByteBuffer *out, const char *text);

/* With only the escapes that JSON requires, as a database prints a string in a document. */
void json_put_lightly_escaped(ByteBuffer *out, Bytes text);

/* Each adds a comma and a member to an open object, or nothing where there is no value. */
void json_put_member(ByteBuffer *out, const char *name, const char *text);
void json_put_parameters(ByteBuffer *out, const char *name, const Schema *schema);
