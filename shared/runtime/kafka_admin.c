#include "runtime/kafka_admin.h"

#include "runtime/kafka_client.h"
#include "runtime/kafka_fence.h"
#include "runtime/system.h"

enum { REQUEST_MILLIS = 5000, RETRY_MILLIS = 20, TOPIC_APPEARS_MILLIS = 15000 };

static bool is_passing(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_THROTTLING_QUOTA_EXCEEDED:
        return !kafka_fence_is_shut();
    default:
        return false;
    }
}

static void pause_before_retry(rd_kafka_t *client)
{
    rd_kafka_poll(client, 0);
    sleep_millis(RETRY_MILLIS);
}

/* Without a limit of its own a request waits for a minute, even after the fence has shut. */
static rd_kafka_AdminOptions_t *request_options(rd_kafka_t *client, rd_kafka_admin_op_t operation)
{
    char reason[512];
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(client, operation);
    rd_kafka_AdminOptions_set_request_timeout(options, 2 * REQUEST_MILLIS, reason, sizeof reason);
    return options;
}

/* The reply to the one request on `queue`, which is destroyed. librdkafka times requests out. */
static rd_kafka_event_t *await_reply(rd_kafka_t *client, rd_kafka_queue_t *queue)
{
    rd_kafka_event_t *reply;
    while (!(reply = rd_kafka_queue_poll(queue, REQUEST_MILLIS)))
        rd_kafka_poll(client, 0);
    rd_kafka_queue_destroy(queue);
    return reply;
}

static rd_kafka_resp_err_t try_to_create(rd_kafka_t *client, const char *name,
                                         const TopicRule *rule, Error *error)
{
    char reason[512];
    rd_kafka_NewTopic_t *topic = rd_kafka_NewTopic_new(
        name, rule->partitions, rule->replication_factor, reason, sizeof reason);
    if (!topic) {
        error_set(error, ERROR_CONFIG, "Cannot create the topic %s: %s. Check topic.creation.*.",
                  name, reason);
        return RD_KAFKA_RESP_ERR__INVALID_ARG;
    }
    for (size_t i = 0; i < rule->settings.count; i++)
        rd_kafka_NewTopic_set_config(topic, rule->settings.items[i].name,
                                     rule->settings.items[i].value);
    rd_kafka_AdminOptions_t *options = request_options(client, RD_KAFKA_ADMIN_OP_CREATETOPICS);
    rd_kafka_AdminOptions_set_operation_timeout(options, REQUEST_MILLIS, reason, sizeof reason);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client);
    rd_kafka_CreateTopics(client, &topic, 1, options, queue);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_NewTopic_destroy(topic);

    rd_kafka_event_t *reply = await_reply(client, queue);
    rd_kafka_resp_err_t code = rd_kafka_event_error(reply);
    const char *detail = rd_kafka_event_error_string(reply);
    size_t count = 0;
    const rd_kafka_topic_result_t **results =
        code ? NULL
             : rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(reply),
                                                   &count);
    if (count > 0) {
        code = rd_kafka_topic_result_error(results[0]);
        detail = rd_kafka_topic_result_error_string(results[0]);
    }
    /* A user who may not create topics may still have been given this one. */
    if (code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS ||
        code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
        code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED)
        code = RD_KAFKA_RESP_ERR_NO_ERROR;
    if (code && !is_passing(code))
        error_set(error, ERROR_CONFIG,
                  "Cannot create the topic %s: %s\nCreate it by hand, or check topic.creation.* "
                  "and offset.storage.replication.factor.",
                  name, detail ? detail : rd_kafka_err2str(code));
    rd_kafka_event_destroy(reply);
    return code;
}

/* Asking also makes a broker create the topic, where it is set to. */
static rd_kafka_resp_err_t await_topic(rd_kafka_t *client, rd_kafka_topic_t *topic)
{
    for (int64_t deadline = clock_millis() + TOPIC_APPEARS_MILLIS;; pause_before_retry(client)) {
        const struct rd_kafka_metadata *metadata;
        rd_kafka_resp_err_t code = rd_kafka_metadata(client, 0, topic, &metadata, REQUEST_MILLIS);
        if (!code) {
            code = metadata->topic_cnt > 0 ? metadata->topics[0].err
                                           : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
            rd_kafka_metadata_destroy(metadata);
        }
        if (is_passing(code))
            deadline = clock_millis() + TOPIC_APPEARS_MILLIS;
        else if (code != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || clock_millis() > deadline)
            return code;
    }
}

rd_kafka_topic_t *kafka_open_topic(rd_kafka_t *client, const char *name, const TopicRule *rule,
                                   Error *error)
{
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
    while (rule && is_passing(code = try_to_create(kafka_admin_client(client), name, rule, error)))
        pause_before_retry(client);
    if (code)
        return NULL;

    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, name, NULL);
    code = topic ? await_topic(client, topic) : rd_kafka_last_error();
    if (!code)
        return topic;
    if (topic)
        rd_kafka_topic_destroy(topic);
    error_set(error, ERROR_PERMANENT,
              "Cannot use the topic %s: %s. Create it and grant access to it, or have Rowcast "
              "create it by setting topic.creation.default.partitions.",
              name, rd_kafka_err2str(code));
    return NULL;
}

static rd_kafka_resp_err_t try_to_describe(Arena *arena, rd_kafka_t *client, const char *topic,
                                           const char *setting, const char **value)
{
    rd_kafka_ConfigResource_t *resource =
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client);
    rd_kafka_AdminOptions_t *options = request_options(client, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS);
    rd_kafka_DescribeConfigs(client, &resource, 1, options, queue);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_ConfigResource_destroy(resource);

    rd_kafka_event_t *reply = await_reply(client, queue);
    rd_kafka_resp_err_t code = rd_kafka_event_error(reply);
    size_t count = 0;
    const rd_kafka_ConfigResource_t **resources =
        code ? NULL
             : rd_kafka_DescribeConfigs_result_resources(
                   rd_kafka_event_DescribeConfigs_result(reply), &count);
    if (count > 0) {
        code = rd_kafka_ConfigResource_error(resources[0]);
        const rd_kafka_ConfigEntry_t **entries =
            rd_kafka_ConfigResource_configs(resources[0], &count);
        for (size_t i = 0; i < count; i++)
            if (strcmp(rd_kafka_ConfigEntry_name(entries[i]), setting) == 0 &&
                rd_kafka_ConfigEntry_value(entries[i]))
                *value = arena_copy_text(arena, rd_kafka_ConfigEntry_value(entries[i]));
    }
    rd_kafka_event_destroy(reply);
    return code;
}

const char *kafka_topic_setting(Arena *arena, rd_kafka_t *client, const char *topic,
                                const char *setting)
{
    /* The broker that answers may not have heard of a new topic yet. */
    const char *value = NULL;
    for (int64_t deadline = clock_millis() + TOPIC_APPEARS_MILLIS;; pause_before_retry(client)) {
        rd_kafka_resp_err_t code =
            try_to_describe(arena, kafka_admin_client(client), topic, setting, &value);
        if (!is_passing(code) &&
            (code != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || clock_millis() > deadline))
            return value;
    }
}
