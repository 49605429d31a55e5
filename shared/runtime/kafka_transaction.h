/* Kafka's transactions. After a transient failure, only a new client can go on. */
#pragma once

#include "runtime/kafka_client.h"

/* Ends the open transaction of any earlier producer with this id, and shuts that one out. */
bool transaction_take_over(rd_kafka_t *client, const KafkaOptions *options, Error *error);

bool transaction_begin(rd_kafka_t *client, Error *error);

/* After a failure it may or may not have committed, as the next take-over shows. */
bool transaction_commit(rd_kafka_t *client, Error *error);

/* As far as it can at once. That spares consumers the wait for a take-over or the timeout. */
void transaction_abort(rd_kafka_t *client);
