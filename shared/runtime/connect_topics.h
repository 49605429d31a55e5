/* What Kafka Connect has stored of the connector with this config's name. Nothing is written. */
#pragma once

#include "runtime/kafka_reader.h"
#include "runtime/steward.h"

bool connect_find_state(rd_kafka_t *consumer, const Options *options, TaskState *state,
                        Error *error);

/* Sets the adoption's `offset`, or `lacks_offset`, or where no topic is named neither. */
bool connect_find_offset(rd_kafka_t *consumer, Adoption *adoption, Error *error);
