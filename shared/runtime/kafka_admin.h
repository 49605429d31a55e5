/* Making sure of a topic before anything is sent to it. These wait while the brokers are away. */
#pragma once

#include "runtime/kafka_client.h"
#include "runtime/topic_rules.h"

/* Creates the topic by `rule` if it is missing, or without a rule leaves that to the broker. The
 * caller destroys the handle. */
rd_kafka_topic_t *kafka_open_topic(rd_kafka_t *client, const char *name, const TopicRule *rule,
                                   Error *error);

/* NULL where the broker does not tell, as when this user may not ask. */
const char *kafka_topic_setting(Arena *arena, rd_kafka_t *client, const char *topic,
                                const char *setting);
