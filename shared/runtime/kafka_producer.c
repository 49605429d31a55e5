#include "runtime/kafka_producer.h"

#include "runtime/kafka_admin.h"
#include "runtime/kafka_fence.h"
#include "runtime/kafka_transaction.h"
#include "runtime/system.h"

#include <search.h>
#include <stdlib.h>

enum { BATCH_SIZE_MAX = 1000000, BATCH_OVERHEAD = 128, QUEUE_WAIT_MILLIS = 100, HELD_MAX = 128 };

struct Topic {
    const char *name;
    rd_kafka_topic_t *handle; /* NULL until used, after the client was replaced */
    Topic *next;
    int64_t batch_size; /* the most that it takes */
};

struct Producer {
    const KafkaOptions *options;
    Arena arena;
    rd_kafka_t *client;
    int64_t batch_size;
    Topic *topics;
    void *topics_by_name;
    Error rejection;
    const char *transactional_id;
    bool has_taken_over;
    bool is_in_transaction;
    bool is_cut_off;

    /* Records for one topic, since librdkafka reads two clocks and takes a lock in each call. */
    rd_kafka_message_t held[HELD_MAX];
    int held_count;
    Topic *held_topic;
    int32_t held_partition;
};

static void explain_rejection(const char *topic, rd_kafka_resp_err_t code, size_t size,
                              bool has_key, Error *error)
{
    error_set(error, ERROR_PERMANENT, "Kafka refuses a record for the topic %s: %s.", topic,
              rd_kafka_err2str(code));
    if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE ||
        code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE)
        error_add(
            error, ERROR_PERMANENT,
            "It has %zu bytes. Raise producer.max.request.size and the topic's max.message.bytes "
            "above that, or leave its largest column out with column.exclude.list.",
            size);
    else if (code == RD_KAFKA_RESP_ERR_INVALID_RECORD ||
             (code == RD_KAFKA_RESP_ERR_INVALID_MSG && !has_key))
        error_add(error, ERROR_PERMANENT,
                  "A compacted topic takes no record without a key. For a truncate, set "
                  "skipped.operations=t, and clear the consumers' copies by hand. For a table "
                  "without a key, set the topic's cleanup.policy to delete.");
    else
        error_add(error, ERROR_PERMANENT,
                  "Check that the topic exists and that this user may write to it.");
}

static bool is_about_the_record(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
    case RD_KAFKA_RESP_ERR_INVALID_TXN_STATE:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_ID_MAPPING:
    case RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
        return false;
    default:
        return code > RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
               code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
    }
}

static void on_delivery(rd_kafka_t *client, const rd_kafka_message_t *message, void *context)
{
    Producer *producer = context;
    if (!message->err) {
        --*(size_t *)message->_private;
        return;
    }
    /* After a fatal error every waiting record fails, and only the cause is of interest. */
    char reason[512];
    rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(client, reason, sizeof reason);
    if (producer->rejection.kind == ERROR_PERMANENT)
        return;
    if (!is_about_the_record(message->err))
        error_set(&producer->rejection, ERROR_TRANSIENT, "The Kafka producer cannot go on: %s.",
                  fatal ? reason : rd_kafka_err2str(message->err));
    else
        explain_rejection(rd_kafka_topic_name(message->rkt), message->err,
                          message->len + message->key_len, message->key != NULL,
                          &producer->rejection);
}

/* Returns false. */
static bool note_failure(Producer *producer, const Error *error)
{
    producer->is_cut_off = error->kind == ERROR_TRANSIENT;
    return false;
}

bool producer_poll(Producer *producer, int wait_millis, Error *error)
{
    rd_kafka_poll(producer->client, wait_millis);
    if (producer->rejection.kind == ERROR_NONE)
        return !kafka_fence_is_shut();
    /* The report that names the cause may come after those of the records that fell with it. */
    rd_kafka_flush(producer->client, QUEUE_WAIT_MILLIS);
    *error = producer->rejection;
    return note_failure(producer, error);
}

void producer_disconnect(Producer *producer)
{
    if (producer->is_in_transaction)
        transaction_abort(producer->client);
    for (Topic *topic = producer->topics; topic; topic = topic->next) {
        if (topic->handle)
            rd_kafka_topic_destroy(topic->handle);
        topic->handle = NULL;
    }
    if (producer->client) {
        rd_kafka_purge(producer->client, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(producer->client, 0);
        rd_kafka_destroy(producer->client);
    }
    producer->client = NULL;
    producer->held_count = 0;
    producer->rejection = (Error){0};
    producer->has_taken_over = producer->is_in_transaction = producer->is_cut_off = false;
}

static bool create_client(Producer *producer, Error *error)
{
    producer_disconnect(producer);
    producer->client = kafka_producer_new(producer->options, producer->batch_size,
                                          producer->transactional_id, on_delivery, producer, error);
    return producer->client != NULL;
}

static bool connect_client(Producer *producer, Error *error)
{
    return create_client(producer, error) &&
           kafka_await_broker(producer->client, producer->options, error);
}

bool producer_take_over(Producer *producer, Error *error)
{
    producer->has_taken_over = (producer->client || connect_client(producer, error)) &&
                               (!producer->transactional_id ||
                                transaction_take_over(producer->client, producer->options, error));
    return producer->has_taken_over || note_failure(producer, error);
}

bool producer_is_cut_off(const Producer *producer)
{
    return producer->is_cut_off;
}

bool producer_commit(Producer *producer, Error *error)
{
    if (!producer->is_in_transaction)
        return true;
    producer->is_in_transaction = !transaction_commit(producer->client, error);
    if (!producer->is_in_transaction)
        return true;
    /* A record's own report says more than that of the transaction it failed. */
    Error cause = {0};
    if (!producer_poll(producer, 0, &cause) && cause.kind == ERROR_PERMANENT)
        *error = cause;
    return note_failure(producer, error);
}

static void keep_topic(void *topic)
{
    (void)topic;
}

void producer_close(Producer *producer)
{
    if (!producer)
        return;
    producer_disconnect(producer);
    tdestroy(producer->topics_by_name, keep_topic);
    arena_free(&producer->arena);
    free(producer);
}

Producer *producer_open(const KafkaOptions *options, const char *transactional_id, Error *error)
{
    Producer *producer = heap_zeroed(sizeof *producer);
    producer->options = options;
    producer->arena.allocator = HEAP;
    producer->transactional_id = transactional_id;
    producer->batch_size = BATCH_SIZE_MAX;
    if (connect_client(producer, error))
        return producer;
    producer_close(producer);
    return NULL;
}

rd_kafka_t *producer_client(Producer *producer)
{
    return producer->client;
}

static bool refuse(Producer *producer, const Topic *topic, rd_kafka_resp_err_t code, size_t size,
                   bool has_key, Error *error)
{
    bool is_broken = code == RD_KAFKA_RESP_ERR__FATAL || code == RD_KAFKA_RESP_ERR__STATE;
    /* Such a transaction cannot commit, and trying tells why. */
    if ((is_broken && !producer_commit(producer, error)) ||
        !producer_poll(producer, is_broken ? QUEUE_WAIT_MILLIS : 0, error))
        return false;
    if (is_broken)
        error_set(error, ERROR_TRANSIENT, "The Kafka producer cannot go on: %s.",
                  rd_kafka_err2str(code));
    else
        explain_rejection(topic->name, code, size, has_key, error);
    return note_failure(producer, error);
}

/* Once the queue is full librdkafka takes no later record of the call, so the order holds. */
bool producer_release(Producer *producer, Error *error)
{
    rd_kafka_message_t *next = producer->held;
    const rd_kafka_message_t *end = next + producer->held_count;
    producer->held_count = 0;
    while (next < end) {
        rd_kafka_produce_batch(producer->held_topic->handle, producer->held_partition,
                               RD_KAFKA_MSG_F_COPY, next, (int)(end - next));
        while (next < end && !next->err)
            next++;
        if (next < end && next->err != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            return refuse(producer, producer->held_topic, next->err, next->len + next->key_len,
                          next->key != NULL, error);
        if (next < end && !producer_poll(producer, QUEUE_WAIT_MILLIS, error))
            return false;
    }
    return true;
}

static bool drain(Producer *producer, Error *error)
{
    do {
        if (!producer_poll(producer, QUEUE_WAIT_MILLIS, error))
            return false;
    } while (rd_kafka_outq_len(producer->client) > 0);
    return true;
}

/* librdkafka never splits a batch that a topic refuses, and fixes their size when it starts. */
static bool fit_batches_to(Producer *producer, Topic *topic, Error *error)
{
    const char *limit =
        kafka_topic_setting(&producer->arena, producer->client, topic->name, "max.message.bytes");
    topic->batch_size = limit ? strtoll(limit, NULL, 10) - BATCH_OVERHEAD : BATCH_SIZE_MAX;
    if (topic->batch_size >= producer->batch_size)
        return true;
    producer->batch_size = topic->batch_size > 0 ? topic->batch_size : 1;
    /* Another client would shut a successor out, unless the position is read after it. */
    if (producer->transactional_id && producer->has_taken_over) {
        error_set(error, ERROR_TRANSIENT,
                  "The topic %s takes smaller batches, so the transaction begins again.",
                  topic->name);
        return note_failure(producer, error);
    }
    return drain(producer, error) && create_client(producer, error);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const Topic *)a)->name, ((const Topic *)b)->name);
}

Topic *producer_topic(Producer *producer, const char *name, const TopicRule *rule, Error *error)
{
    Topic **known = tfind(&(Topic){.name = name}, &producer->topics_by_name, compare_names);
    if (known)
        return *known;
    rd_kafka_topic_t *handle = producer_release(producer, error)
                                   ? kafka_open_topic(producer->client, name, rule, error)
                                   : NULL;
    if (!handle)
        return NULL;
    Topic *topic = ARENA_NEW(&producer->arena, Topic, 1);
    *topic = (Topic){arena_copy_text(&producer->arena, name), handle, producer->topics, 0};
    producer->topics = topic;
    tsearch(topic, &producer->topics_by_name, compare_names);
    return fit_batches_to(producer, topic, error) ? topic : NULL;
}

static rd_kafka_resp_err_t try_to_send(Producer *producer, Topic *topic, int32_t partition,
                                       const Record *record, size_t *unacknowledged)
{
    Pairs pairs = record->headers;
    rd_kafka_headers_t *headers = rd_kafka_headers_new((size_t)pairs.count);
    for (Bytes name, text; pairs_take(&pairs, &name, &text);)
        rd_kafka_header_add(headers, name.data, (ssize_t)name.length, text.data,
                            (ssize_t)text.length);
    rd_kafka_resp_err_t code =
        rd_kafka_producev(producer->client, RD_KAFKA_V_RKT(topic->handle),
                          RD_KAFKA_V_PARTITION(partition), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                          RD_KAFKA_V_KEY(record->key.data, record->key.length),
                          RD_KAFKA_V_VALUE((void *)record->value.data, record->value.length),
                          RD_KAFKA_V_TIMESTAMP(record->timestamp), RD_KAFKA_V_HEADERS(headers),
                          RD_KAFKA_V_OPAQUE(unacknowledged), RD_KAFKA_V_END);
    if (code)
        rd_kafka_headers_destroy(headers);
    return code;
}

static bool send_alone(Producer *producer, Topic *topic, int32_t partition, const Record *record,
                       size_t size, size_t *unacknowledged, Error *error)
{
    rd_kafka_resp_err_t code;
    while ((code = try_to_send(producer, topic, partition, record, unacknowledged)) ==
           RD_KAFKA_RESP_ERR__QUEUE_FULL)
        if (!producer_poll(producer, QUEUE_WAIT_MILLIS, error))
            return false;
    if (code)
        return refuse(producer, topic, code, size, record->key.data != NULL, error);
    /* Only compression can make it fit, and a broker that refuses a producer's first batch still
     * takes its second. */
    return (int64_t)size <= topic->batch_size || drain(producer, error);
}

bool producer_send(Producer *producer, Topic *topic, int32_t partition, const Record *record,
                   size_t *unacknowledged, Error *error)
{
    /* A record that may be refused for its size goes alone, or those held with it would pass it. */
    size_t size = record->key.length + record->value.length + record->headers.encoded.length;
    bool goes_alone = record->headers.count > 0 || record->timestamp ||
                      (int64_t)size > topic->batch_size ||
                      (int64_t)size + BATCH_OVERHEAD > producer->options->max_request_size;
    if ((goes_alone || producer->held_count == HELD_MAX || producer->held_topic != topic ||
         producer->held_partition != partition) &&
        !producer_release(producer, error))
        return false;
    if (!topic->handle &&
        !(topic->handle = kafka_open_topic(producer->client, topic->name, NULL, error)))
        return false;
    if (producer->transactional_id && !producer->is_in_transaction &&
        !(producer->is_in_transaction = transaction_begin(producer->client, error)))
        return note_failure(producer, error);
    ++*unacknowledged;
    if (goes_alone)
        return send_alone(producer, topic, partition, record, size, unacknowledged, error);
    producer->held_topic = topic;
    producer->held_partition = partition;
    producer->held[producer->held_count++] = (rd_kafka_message_t){
        .payload = (void *)record->value.data,
        .len = record->value.length,
        .key = (void *)record->key.data,
        .key_len = record->key.length,
        ._private = unacknowledged,
    };
    return true;
}
