#include "runtime/kafka_transaction.h"

#include "runtime/kafka_fence.h"

enum { TRY_MILLIS = 1000 };

/* Takes over `failure`, and returns whether it is NULL. */
static bool explain(rd_kafka_error_t *failure, const char *task, Error *error)
{
    if (!failure)
        return true;
    error_set(error, ERROR_TRANSIENT, "Cannot %s a Kafka transaction: %s.", task,
              rd_kafka_error_string(failure));
    switch (rd_kafka_error_code(failure)) {
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        error_add(
            error, ERROR_PERMANENT,
            "Grant this user Write and Describe on its topics and on producer.transactional.id.");
        break;
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
        error_add(error, ERROR_CONFIG,
                  "Set producer.transaction.timeout.ms to at most the brokers' "
                  "transaction.max.timeout.ms.");
        break;
    default:
        break;
    }
    rd_kafka_error_destroy(failure);
    return false;
}

bool transaction_take_over(rd_kafka_t *client, const KafkaOptions *options, Error *error)
{
    rd_kafka_error_t *failure = rd_kafka_init_transactions(client, (int)options->start_timeout_ms);
    bool is_late = rd_kafka_error_is_retriable(failure);
    if (!explain(failure, "prepare for", error) && is_late)
        error_add(
            error, ERROR_TRANSIENT,
            "Check that as many brokers run as transaction.state.log.replication.factor asks for.");
    return !failure;
}

bool transaction_begin(rd_kafka_t *client, Error *error)
{
    return explain(rd_kafka_begin_transaction(client), "begin", error);
}

bool transaction_commit(rd_kafka_t *client, Error *error)
{
    rd_kafka_error_t *failure;
    while (rd_kafka_error_is_retriable(failure = rd_kafka_commit_transaction(client, TRY_MILLIS)) &&
           !kafka_fence_is_shut())
        rd_kafka_error_destroy(failure);
    return explain(failure, "commit", error);
}

void transaction_abort(rd_kafka_t *client)
{
    rd_kafka_error_destroy(rd_kafka_abort_transaction(client, TRY_MILLIS));
}
