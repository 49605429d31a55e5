/* The compacted topic of positions. Each is in partition 0, under its connector's name. */
#pragma once

#include "runtime/json.h"
#include "runtime/kafka_client.h"
#include "runtime/sink.h"

enum { POSITION_PARTITION = 0 };

/* How the entries start that lie beside the position. Each request has a key of its own, so that
 * compaction leaves them all. */
#define KEY_ID_ENTRY "key-id/"
#define REQUEST_ENTRY "request-"

/* Creates the topic if need be, and refuses one that would let a position expire. */
bool kafka_position_prepare(rd_kafka_t *client, const KafkaOptions *options, Error *error);

/* The key of one of the connector's entries. */
const char *kafka_position_key(Arena *arena, const char *connector, const char *entry);

/* Adds to `values`, under its key, the latest value of each of the connector's entries. */
bool kafka_position_load(const KafkaOptions *options, const char *connector, json_object *values,
                         Error *error);

/* One of those values, or missing bytes. */
Bytes kafka_position_entry(Arena *arena, json_object *values, const char *connector,
                           const char *entry);

/* The entry that notes which schema id a table's keys have in a topic. */
const char *kafka_position_key_id_entry(Arena *arena, const char *topic, const char *record_name);

/* Whether a record of the topic is one of this connector's entries. */
bool kafka_position_is_own(const char *connector, const char *key, const char *value);

/* A sink that can only load and close, and for which the topic need not exist. */
Sink *kafka_position_view(Arena *arena, const KafkaOptions *options, const char *connector,
                          Error *error);
