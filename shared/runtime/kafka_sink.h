/* Kafka, with the Schema Registry for Avro. The position is kept in a compacted topic. */
#pragma once

#include "core/options.h"
#include "runtime/sink.h"

/* Adds a line to `error` for each thing that Kafka needs and the config lacks. */
void kafka_sink_check_options(const Options *options, Error *error);

/* The sink lives as long as `arena`. */
Sink *kafka_sink_open(Arena *arena, const Options *options, Error *error);
