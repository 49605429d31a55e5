#include "runtime/kafka_reader.h"

#include "runtime/system.h"

rd_kafka_t *kafka_reader_open(const KafkaOptions *options, Error *error)
{
    rd_kafka_t *consumer = kafka_consumer_new(options, "10", NULL, error);
    if (!consumer || kafka_await_broker(consumer, options, error))
        return consumer;
    rd_kafka_destroy(consumer);
    return NULL;
}

static bool judge(rd_kafka_resp_err_t code, const char *topic, Error *error)
{
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
        return FAIL(error, ERROR_PERMANENT, "Cannot read the topic %s: %s. Grant Read on it.",
                    topic, rd_kafka_err2str(code));
    return !code || FAIL(error, ERROR_TRANSIENT, "Cannot read the topic %s: %s.", topic,
                         rd_kafka_err2str(code));
}

bool kafka_count_partitions(rd_kafka_t *consumer, const KafkaOptions *options, const char *topic,
                            int32_t *count, Error *error)
{
    const struct rd_kafka_metadata *metadata;
    rd_kafka_topic_t *handle = rd_kafka_topic_new(consumer, topic, NULL);
    if (!handle)
        return judge(rd_kafka_last_error(), topic, error);
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(consumer, 0, handle, &metadata, (int)options->start_timeout_ms);
    *count = 0;
    if (!code) {
        code = metadata->topic_cnt > 0 ? metadata->topics[0].err : code;
        *count = metadata->topic_cnt > 0 ? metadata->topics[0].partition_cnt : 0;
        rd_kafka_metadata_destroy(metadata);
    }
    rd_kafka_topic_destroy(handle);
    return code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || judge(code, topic, error);
}

/* An open transaction, even another connector's, hides all that follows it until it ends. */
static rd_kafka_resp_err_t read_to_end(rd_kafka_t *consumer, const KafkaOptions *options,
                                       const TopicScan *scan, rd_kafka_topic_t *topic,
                                       int32_t partition)
{
    int64_t patience = options->start_timeout_ms;
    int64_t end = -1;
    for (;;) {
        rd_kafka_message_t *message = rd_kafka_consume(topic, partition, (int)patience);
        if (!message)
            return RD_KAFKA_RESP_ERR__TIMED_OUT;
        rd_kafka_resp_err_t code = message->err;
        int64_t offset = message->offset;
        if (!code)
            scan->take(scan->context, message);
        rd_kafka_message_destroy(message);
        if (code && code != RD_KAFKA_RESP_ERR__PARTITION_EOF)
            return code;
        if (code && end < 0)
            rd_kafka_get_watermark_offsets(consumer, scan->topic, partition, &(int64_t){0}, &end);
        if (code && offset >= end)
            return RD_KAFKA_RESP_ERR_NO_ERROR;
        if (code) {
            log_line("waiting for an open transaction in the topic %s to end", scan->topic);
            patience = (options->start_timeout_ms + options->transaction_timeout_ms) & INT32_MAX;
        }
    }
}

bool kafka_scan_topic(rd_kafka_t *consumer, const KafkaOptions *options, const TopicScan *scan,
                      Error *error)
{
    rd_kafka_topic_t *topic = rd_kafka_topic_new(consumer, scan->topic, NULL);
    if (!topic)
        return judge(rd_kafka_last_error(), scan->topic, error);
    for (int32_t i = 0; i < scan->partition_count; i++)
        rd_kafka_consume_start(topic, i, scan->start);
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    for (int32_t i = 0; i < scan->partition_count; i++) {
        code = code ? code : read_to_end(consumer, options, scan, topic, i);
        rd_kafka_consume_stop(topic, i);
    }
    rd_kafka_topic_destroy(topic);
    return judge(code, scan->topic, error);
}
