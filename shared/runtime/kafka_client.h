/* librdkafka's clients, set up to behave as Kafka Connect's do. The first with any TLS or SASL
 * settings waits for a broker to accept them. */
#pragma once

#include "core/options.h"

#include <librdkafka/rdkafka.h>

typedef void DeliveryHandler(rd_kafka_t *producer, const rd_kafka_message_t *message,
                             void *context);

/* `on_delivery` runs inside rd_kafka_poll(). `transactional_id` may be NULL. */
rd_kafka_t *kafka_producer_new(const KafkaOptions *options, int64_t batch_size,
                               const char *transactional_id, DeliveryHandler *on_delivery,
                               void *context, Error *error);

/* The broker holds a fetch for `wait_millis` while there is nothing to read. `group` may be NULL.
 */
rd_kafka_t *kafka_consumer_new(const KafkaOptions *options, const char *wait_millis,
                               const char *group, Error *error);

/* For creating and describing topics: `client` itself, unless Connect's admin client would log in
 * otherwise than its producer. */
rd_kafka_t *kafka_admin_client(rd_kafka_t *client);

/* Until this has succeeded, connection failures are not logged: the last one is in its error. */
bool kafka_await_broker(rd_kafka_t *client, const KafkaOptions *options, Error *error);
