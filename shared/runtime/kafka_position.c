#include "runtime/kafka_position.h"

#include "runtime/kafka_admin.h"
#include "runtime/system.h"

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

/* Returns the code that ended the reading. */
static rd_kafka_resp_err_t read_to_end(Arena *arena, rd_kafka_topic_t *topic, Bytes key,
                                       int timeout_millis, Bytes *position)
{
    ByteBuffer latest = {.allocator = HEAP};
    bool found = false;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    while (!code) {
        rd_kafka_message_t *message = rd_kafka_consume(topic, POSITION_PARTITION, timeout_millis);
        code = message ? message->err : RD_KAFKA_RESP_ERR__TIMED_OUT;
        if (!code && bytes_equal((Bytes){message->key, message->key_len}, key)) {
            found = message->payload != NULL;
            latest.length = 0;
            buffer_put(&latest, (Bytes){message->payload, message->len});
        }
        if (message)
            rd_kafka_message_destroy(message);
    }
    *position = buffer_move_to(&latest, arena);
    if (!found)
        *position = (Bytes){NULL, 0};
    return code;
}

/* The simple consumer needs no group, and so no rights beyond the topic. */
bool kafka_position_load(Arena *arena, const KafkaOptions *options, const char *connector,
                         Bytes *position, Error *error)
{
    rd_kafka_t *consumer = kafka_consumer_new(options, error);
    if (!consumer)
        return false;
    rd_kafka_topic_t *topic = kafka_open_topic(consumer, options->position_topic, NULL, error);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__FAIL;
    if (topic) {
        rd_kafka_consume_start(topic, POSITION_PARTITION, RD_KAFKA_OFFSET_BEGINNING);
        code = read_to_end(arena, topic, bytes_of_text(connector), (int)options->start_timeout_ms,
                           position);
        rd_kafka_consume_stop(topic, POSITION_PARTITION);
        rd_kafka_topic_destroy(topic);
        if (code != RD_KAFKA_RESP_ERR__PARTITION_EOF)
            error_set(error, ERROR_TRANSIENT, "Cannot read the position from the topic %s: %s.",
                      options->position_topic, rd_kafka_err2str(code));
    }
    rd_kafka_destroy(consumer);
    return code == RD_KAFKA_RESP_ERR__PARTITION_EOF;
}
