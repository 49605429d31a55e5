/* The compacted topic of positions. Each is in partition 0, under its connector's name. */
#pragma once

#include "runtime/kafka_client.h"

enum { POSITION_PARTITION = 0 };

/* Creates the topic if need be, and refuses one that would let a position expire. */
bool kafka_position_prepare(rd_kafka_t *client, const KafkaOptions *options, Error *error);

/* Gives missing bytes if the connector has none. */
bool kafka_position_load(Arena *arena, const KafkaOptions *options, const char *connector,
                         Bytes *position, Error *error);
