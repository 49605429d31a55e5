#include "runtime/kafka_position.h"

#include "runtime/kafka_admin.h"
#include "runtime/system.h"

#include <stdlib.h>

bool kafka_position_prepare(rd_kafka_t *client, const KafkaOptions *options, Error *error)
{
    /* Only closed segments are compacted, and each start reads the whole topic. */
    Property settings[] = {{"cleanup.policy", "compact", 0}, {"segment.bytes", "4194304", 0}};
    TopicRule rule = {.partitions = 1,
                      .replication_factor = (int)options->position_replication_factor,
                      .settings = {settings, COUNT_OF(settings)}};
    rd_kafka_topic_t *topic = kafka_open_topic(client, options->position_topic, &rule, error);
    if (!topic)
        return false;
    rd_kafka_topic_destroy(topic);

    Arena arena = {.allocator = HEAP};
    const char *policy =
        kafka_topic_setting(&arena, client, options->position_topic, "cleanup.policy");
    bool keeps = !policy || !strstr(policy, "delete");
    arena_free(&arena);
    return keeps || FAIL(error, ERROR_CONFIG,
                         "The topic %s deletes old records, so a position would expire. Set its "
                         "cleanup.policy to compact, or choose another position.topic.",
                         options->position_topic);
}

const char *kafka_position_key(Arena *arena, const char *connector, const char *entry)
{
    return arena_format(arena, "%s%s%s", connector, *entry ? "/" : "", entry);
}

static void note_value(const rd_kafka_message_t *message, const char *connector,
                       json_object *values)
{
    char *key = heap_text((Bytes){message->key ? message->key : "", message->key_len});
    if (strncmp(key, connector, strlen(connector)) == 0)
        json_object_object_add(values, key,
                               message->payload
                                   ? json_object_new_string_len(message->payload, (int)message->len)
                                   : NULL);
    free(key);
}

/* Returns the code that ended the reading. An open transaction, even another connector's, hides all
 * that follows it until it ends. */
static rd_kafka_resp_err_t read_to_end(rd_kafka_t *consumer, rd_kafka_topic_t *topic,
                                       const KafkaOptions *options, const char *connector,
                                       json_object *values)
{
    int64_t patience = options->start_timeout_ms;
    int64_t end = -1;
    for (;;) {
        rd_kafka_message_t *message = rd_kafka_consume(topic, POSITION_PARTITION, (int)patience);
        if (!message)
            return RD_KAFKA_RESP_ERR__TIMED_OUT;
        rd_kafka_resp_err_t code = message->err;
        int64_t offset = message->offset;
        if (!code)
            note_value(message, connector, values);
        rd_kafka_message_destroy(message);
        if (code && code != RD_KAFKA_RESP_ERR__PARTITION_EOF)
            return code;
        if (code && end < 0)
            rd_kafka_get_watermark_offsets(consumer, options->position_topic, POSITION_PARTITION,
                                           &(int64_t){0}, &end);
        if (code && offset >= end)
            return code;
        if (code) {
            log_line("waiting for an open transaction in the topic %s to end", options->position_topic);
            patience = (options->start_timeout_ms + options->transaction_timeout_ms) & INT32_MAX;
        }
    }
}

/* The simple consumer needs no group, and so no rights beyond the topic. */
bool kafka_position_load(const KafkaOptions *options, const char *connector, json_object *values,
                         Error *error)
{
    rd_kafka_t *consumer = kafka_consumer_new(options, "10", NULL, error);
    if (!consumer)
        return false;
    rd_kafka_topic_t *topic = kafka_open_topic(consumer, options->position_topic, NULL, error);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__FAIL;
    if (topic) {
        rd_kafka_consume_start(topic, POSITION_PARTITION, RD_KAFKA_OFFSET_BEGINNING);
        code = read_to_end(consumer, topic, options, connector, values);
        rd_kafka_consume_stop(topic, POSITION_PARTITION);
        rd_kafka_topic_destroy(topic);
        if (code != RD_KAFKA_RESP_ERR__PARTITION_EOF)
            error_set(error, ERROR_TRANSIENT, "Cannot read the position from the topic %s: %s.",
                      options->position_topic, rd_kafka_err2str(code));
    }
    rd_kafka_destroy(consumer);
    return code == RD_KAFKA_RESP_ERR__PARTITION_EOF;
}
