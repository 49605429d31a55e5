/* The names of topics, records and fields, within what Kafka and Avro allow. */
#pragma once

#include "core/options.h"
#include "core/table.h"

#define AVRO_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define TOPIC_CHARACTERS AVRO_NAME_CHARACTERS ".-"

bool uses_avro(const Options *options);

/* These two are NULL on failure. The second tells apart the tables that topic.regex joins. */
const char *names_topic(Arena *arena, const Options *options, const Table *table, Error *error);
const char *names_origin(Arena *arena, const Options *options, const Table *table, Error *error);

bool names_is_topic(const char *name);

/* May give `name` itself. With `dotted`, dots stay. */
const char *names_adjust(Arena *arena, const Options *options, NameMode mode, const char *name,
                         bool dotted);

/* The topic, a dot and `kind`, as in prefix.schema.table.Value. */
const char *names_record(Arena *arena, const Options *options, const char *topic, const char *kind);

/* A distinct name for each column that `wanted` marks. NULL where the chosen mode cannot give that.
 */
const char **names_fields(Arena *arena, const Options *options, const Table *table,
                          const bool *wanted, Error *error);
