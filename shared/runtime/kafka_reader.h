/* Reading a topic to its end, as far as it is committed. The simple consumer needs no group, and so
 * no rights beyond the topic. */
#pragma once

#include "runtime/kafka_client.h"

/* Fails if no broker answers. */
rd_kafka_t *kafka_reader_open(const KafkaOptions *options, Error *error);

/* Gives 0 for a topic that does not exist, and creates none. */
bool kafka_count_partitions(rd_kafka_t *consumer, const KafkaOptions *options, const char *topic,
                            int32_t *count, Error *error);

typedef struct TopicScan {
    const char *topic;
    int32_t partition_count; /* the first so many are read */
    int64_t start;           /* in each, as librdkafka has it */
    void (*take)(void *context, const rd_kafka_message_t *message);
    void *context;
} TopicScan;

bool kafka_scan_topic(rd_kafka_t *consumer, const KafkaOptions *options, const TopicScan *scan,
                      Error *error);
