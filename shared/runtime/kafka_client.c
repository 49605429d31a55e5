#include "runtime/kafka_client.h"

#include "runtime/kafka_fence.h"
#include "runtime/kafka_security.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { COMPLAINT_MILLIS = 10000, FIRST_TRY_MILLIS = 250 };

static atomic_bool started;
static char last_failure[512];

/* The settings with which a broker has answered. A later refusal is waited out like an absence. */
static const KafkaSecurity *proven[sizeof(KafkaClients) / sizeof(KafkaSecurity *)];
static _Thread_local const KafkaSecurity *on_trial;
static _Thread_local Error refusal;

static rd_kafka_t *own_admin;

/* Runs in librdkafka's threads. Failures come to on_error() as well. */
static void on_log(const rd_kafka_t *client, int level, const char *facility, const char *message)
{
    (void)client;
    (void)level;
    if (started && strcmp(facility, "FAIL") != 0 && strcmp(facility, "FATAL") != 0 &&
        strcmp(facility, "REQTMOUT") != 0 && strcmp(facility, "CONFWARN") != 0)
        log_line("Kafka: %s", message);
}

/* Runs in the thread that polls. */
static void on_error(rd_kafka_t *client, int code, const char *reason, void *context)
{
    static int64_t next_complaint;
    (void)client;
    (void)context;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || code == RD_KAFKA_RESP_ERR__FATAL)
        return;
    snprintf(last_failure, sizeof last_failure, "%s", reason);
    /* librdkafka does not repeat why it has no token. */
    bool is_told_once = strstr(reason, "Failed to acquire") != NULL;
    if (on_trial) {
        kafka_security_explain(on_trial, (rd_kafka_resp_err_t)code, reason, &refusal);
    } else if (started && (is_told_once || clock_millis() >= next_complaint)) {
        log_line("Kafka: %s. Trying again.", reason);
        next_complaint = clock_millis() + COMPLAINT_MILLIS;
    }
}

static bool await_answer(rd_kafka_t *client, const KafkaOptions *options, Error *error)
{
    const struct rd_kafka_metadata *metadata;
    rd_kafka_resp_err_t result = RD_KAFKA_RESP_ERR__TIMED_OUT;
    int64_t deadline = clock_millis() + options->start_timeout_ms;
    /* A refusal shows only between tries, and a distant broker needs a long one. */
    for (int64_t wait = on_trial ? FIRST_TRY_MILLIS : options->start_timeout_ms, left;
         result && refusal.kind == ERROR_NONE && (left = deadline - clock_millis()) > 0;
         wait *= 2) {
        result = rd_kafka_metadata(client, 0, NULL, &metadata, (int)(wait < left ? wait : left));
        rd_kafka_poll(client, 0);
    }
    if (!result)
        rd_kafka_metadata_destroy(metadata);
    else if (refusal.kind != ERROR_NONE)
        *error = refusal;
    else
        error_set(
            error, ERROR_TRANSIENT,
            "Cannot reach Kafka at %s: %s. Check bootstrap.servers and security.protocol, and "
            "that a broker is running.",
            options->bootstrap_servers, *last_failure ? last_failure : rd_kafka_err2str(result));
    refusal.kind = ERROR_NONE;
    return !result;
}

static bool prove(rd_kafka_t *client, const KafkaOptions *options, const KafkaSecurity *security,
                  Error *error)
{
    size_t place = 0;
    while (place + 1 < COUNT_OF(proven) && proven[place] && proven[place] != security)
        place++;
    if (!security || proven[place] == security)
        return true;
    on_trial = security;
    if (kafka_security_log_in(client, security, error) && await_answer(client, options, error))
        proven[place] = security;
    on_trial = NULL;
    return proven[place] == security;
}

static rd_kafka_t *create(rd_kafka_type_t type, rd_kafka_conf_t *conf, const Properties *settings,
                          Error *error)
{
    char reason[512];
    bool valid = true;
    for (size_t i = 0; i < settings->count && valid; i++) {
        const Property *setting = &settings->items[i];
        valid = !setting->value || rd_kafka_conf_set(conf, setting->name, setting->value, reason,
                                                     sizeof reason) == RD_KAFKA_CONF_OK;
    }
    rd_kafka_t *client = valid ? rd_kafka_new(type, conf, reason, sizeof reason) : NULL;
    if (!client)
        error_set(error, ERROR_CONFIG, "The Kafka client refuses its settings: %s.", reason);
    return client;
}

static rd_kafka_t *client_new(rd_kafka_type_t type, rd_kafka_conf_t *conf,
                              const KafkaOptions *options, const KafkaSecurity *security,
                              const Property *own, size_t own_count, Error *error)
{
    const Property shared[] = {
        {"bootstrap.servers", options->bootstrap_servers, 0},
        {"client.id", options->client_id, 0},
        {"socket.nagle.disable", "true", 0},
        {"socket.keepalive.enable", "true", 0},
        {"reconnect.backoff.max.ms", "1000", 0},
        {"log.connection.close", "false", 0},
        {"log_level", "4", 0},
    };
    Arena arena = {.allocator = HEAP};
    Properties settings = {0};
    for (size_t i = 0; i < COUNT_OF(shared) + own_count; i++)
        properties_add(&arena, &settings,
                       i < COUNT_OF(shared) ? shared[i] : own[i - COUNT_OF(shared)]);
    TlsFiles files = {0};
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_t *client =
        !security || kafka_security_configure(&arena, security, conf, &settings, &files, error)
            ? create(type, conf, &settings, error)
            : NULL;
    tls_files_close(&files);
    arena_free(&arena);
    if (!client) {
        rd_kafka_conf_destroy(conf);
        return NULL;
    }
    if (security && security->sasl.oauth)
        rd_kafka_error_destroy(rd_kafka_sasl_background_callbacks_enable(client));
    if (prove(client, options, security, error))
        return client;
    rd_kafka_destroy(client);
    return NULL;
}

/* Its threads must be gone before OpenSSL's own clean-up. */
static void close_own_admin(void)
{
    rd_kafka_destroy(own_admin);
}

static bool open_own_admin(const KafkaOptions *options, Error *error)
{
    if (own_admin || options->clients.admin == options->clients.producer)
        return true;
    own_admin = client_new(RD_KAFKA_PRODUCER, rd_kafka_conf_new(), options, options->clients.admin,
                           NULL, 0, error);
    if (own_admin)
        atexit(close_own_admin);
    return own_admin != NULL;
}

rd_kafka_t *kafka_admin_client(rd_kafka_t *client)
{
    return own_admin ? own_admin : client;
}

rd_kafka_t *kafka_producer_new(const KafkaOptions *options, int64_t batch_size,
                               const char *transactional_id, DeliveryHandler *on_delivery,
                               void *context, Error *error)
{
    if (!open_own_admin(options, error))
        return NULL;
    Arena arena = {.allocator = HEAP};
    int64_t queue_size = options->buffer_memory > 2 * options->max_request_size
                             ? options->buffer_memory
                             : 2 * options->max_request_size;
    const Property settings[] = {
        {"partitioner", "murmur2_random", 0},
        {"enable.idempotence", "true", 0},
        {"transactional.id", transactional_id, 0},
        {"transaction.timeout.ms",
         arena_format(&arena, "%" PRId64, options->transaction_timeout_ms), 0},
        /* Without one or the other, the records after a rejected one would still arrive. */
        {"enable.gapless.guarantee", transactional_id ? NULL : "true", 0},
        {"message.timeout.ms", transactional_id ? NULL : "0", 0},
        {"compression.type", options->compression, 0},
        {"linger.ms", arena_format(&arena, "%" PRId64, options->linger_ms), 0},
        {"batch.size", arena_format(&arena, "%" PRId64, batch_size), 0},
        {"message.max.bytes", arena_format(&arena, "%" PRId64, options->max_request_size), 0},
        {"queue.buffering.max.kbytes", arena_format(&arena, "%" PRId64, queue_size / 1024 + 1), 0},
    };
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    rd_kafka_conf_set_opaque(conf, context);
    if (!transactional_id)
        kafka_fence_install(conf);
    rd_kafka_t *producer = client_new(RD_KAFKA_PRODUCER, conf, options, options->clients.producer,
                                      settings, COUNT_OF(settings), error);
    arena_free(&arena);
    return producer;
}

rd_kafka_t *kafka_consumer_new(const KafkaOptions *options, const char *wait_millis,
                               const char *group, Error *error)
{
    const Property settings[] = {
        {"enable.partition.eof", "true", 0},
        {"fetch.wait.max.ms", wait_millis, 0},
        {"enable.auto.offset.store", "false", 0},
        {"auto.offset.reset", "earliest", 0},
        {"queued.max.messages.kbytes", "2048", 0},
        {"check.crcs", "true", 0},
        {"group.id", group, 0},
    };
    return client_new(RD_KAFKA_CONSUMER, rd_kafka_conf_new(), options, options->clients.consumer,
                      settings, COUNT_OF(settings), error);
}

bool kafka_await_broker(rd_kafka_t *client, const KafkaOptions *options, Error *error)
{
    if (!await_answer(client, options, error))
        return false;
    started = true;
    return true;
}
