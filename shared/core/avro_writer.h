/* Values and schemas as Confluent's AvroConverter writes and registers them. */
#pragma once

#include "core/converter_options.h"
#include "core/writer.h"

/* Avro's maps have only strings as keys, so any other is an array of these records. */
#define AVRO_MAP_ENTRY "io.confluent.connect.avro.MapEntry"

Writer avro_writer(bool null_becomes_default);

/* Avro wants a union's default to be of its first branch. */
static inline bool avro_null_comes_first(const Schema *schema)
{
    return !schema->default_value;
}

/* A key or value that is nothing but bytes goes without its length. */
static inline bool avro_is_raw(const Schema *schema)
{
    return schema->type == SCHEMA_BYTES && !schema->optional;
}

void avro_put_schema(ByteBuffer *out, const Schema *schema, AvroSchemaStyle style, Arena *scratch);
