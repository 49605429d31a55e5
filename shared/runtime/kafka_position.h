/* The compacted topic of positions. Each is in partition 0, under its connector's name. */
#pragma once

#include "runtime/json.h"
#include "runtime/kafka_client.h"

enum { POSITION_PARTITION = 0 };

/* Creates the topic if need be, and refuses one that would let a position expire. */
bool kafka_position_prepare(rd_kafka_t *client, const KafkaOptions *options, Error *error);

/* The key of one of the connector's entries. */
const char *kafka_position_key(Arena *arena, const char *connector, const char *entry);

/* Adds to `values`, under its key, the latest value of each of the connector's entries. */
bool kafka_position_load(const KafkaOptions *options, const char *connector, json_object *values,
                         Error *error);
