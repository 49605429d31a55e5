/* Records into Kafka, in order, with a count of those that are not yet acknowledged. */
#pragma once

#include "core/frames.h"
#include "runtime/kafka_client.h"
#include "runtime/topic_rules.h"

typedef struct Producer Producer;
typedef struct Topic Topic;

/* Fails if no broker answers. `transactional_id` may be NULL. */
Producer *producer_open(const KafkaOptions *options, const char *transactional_id, Error *error);
void producer_close(Producer *producer);

/* Drops what is not acknowledged or committed. Topics stay good. */
void producer_disconnect(Producer *producer);

/* Connects again if need be. With transactions, it ends those of earlier producers with the same
 * id, and shuts these out. */
bool producer_take_over(Producer *producer, Error *error);

/* Whether the last failure is one that disconnecting and taking over again may cure. */
bool producer_is_cut_off(const Producer *producer);

/* Good until the next producer_topic(). */
rd_kafka_t *producer_client(Producer *producer);

/* The topic lives as long as the producer. If it is missing, `rule` creates it. */
Topic *producer_topic(Producer *producer, const char *name, const TopicRule *rule, Error *error);

/* Waits while the queue is full. The record's bytes must stay until producer_release().
 * `unacknowledged` goes up by one, and down again in the call that learns that Kafka has it. */
bool producer_send(Producer *producer, Topic *topic, int32_t partition, const Record *record,
                   size_t *unacknowledged, Error *error);

/* Hands the records that are held back to the client, which copies them. */
bool producer_release(Producer *producer, Error *error);

/* False from the first record that Kafka rejects. */
bool producer_poll(Producer *producer, int wait_millis, Error *error);

/* Ends the transaction that the first record since the last call began. */
bool producer_commit(Producer *producer, Error *error);
