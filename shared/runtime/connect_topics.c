#include "runtime/connect_topics.h"

#include "runtime/system.h"

#include <stdlib.h>

/* The last value under one key. Connect puts a key in one partition, but all are read, since a
 * topic may have gained partitions. */
typedef struct Search {
    const Options *options;
    json_object *value;
    int64_t time;
    int32_t partition;
    bool is_met;
} Search;

/* Workers with the old internal converters wrap keys and values as {"schema", "payload"}. */
static json_object *parse_unwrapped(const void *data, size_t length)
{
    char *text = heap_text((Bytes){data ? data : "", length});
    json_object *root = json_tokener_parse(text);
    free(text);
    json_object *payload;
    if (!json_object_object_get_ex(root, "payload", &payload))
        return root;
    json_object_get(payload);
    json_object_put(root);
    return payload;
}

static void note(Search *search, const rd_kafka_message_t *message)
{
    int64_t time = rd_kafka_message_timestamp(message, NULL);
    if (search->is_met && message->partition != search->partition && time < search->time)
        return;
    json_object_put(search->value);
    *search = (Search){search->options, parse_unwrapped(message->payload, message->len), time,
                       message->partition, true};
}

static void take_offset(void *context, const rd_kafka_message_t *message)
{
    Search *search = context;
    json_object *key = parse_unwrapped(message->key, message->key_len);
    if (json_item_count(key) == 2 && strcmp(json_item_text(key, 0), search->options->name) == 0 &&
        strcmp(json_member_text(json_object_array_get_idx(key, 1), "server"),
               search->options->topic_prefix) == 0)
        note(search, message);
    json_object_put(key);
}

static void take_state(void *context, const rd_kafka_message_t *message)
{
    Search *search = context;
    ByteBuffer key = {.allocator = HEAP};
    buffer_format(&key, "status-task-%s-0", search->options->name);
    if (bytes_equal(buffer_contents(&key), (Bytes){message->key, message->key_len}))
        note(search, message);
    buffer_free(&key);
}

static bool search_topic(rd_kafka_t *consumer, const char *property, TopicScan scan, Error *error)
{
    const KafkaOptions *options = &((Search *)scan.context)->options->kafka;
    scan.start = RD_KAFKA_OFFSET_BEGINNING;
    return kafka_count_partitions(consumer, options, scan.topic, &scan.partition_count, error) &&
           (scan.partition_count > 0 ||
            FAIL(error, ERROR_CONFIG, "%s: the topic %s does not exist at %s.", property,
                 scan.topic, options->bootstrap_servers)) &&
           kafka_scan_topic(consumer, options, &scan, error);
}

bool connect_find_state(rd_kafka_t *consumer, const Options *options, TaskState *state,
                        Error *error)
{
    Search search = {.options = options};
    const char *topic = options->connect.status_topic;
    bool read = !topic || search_topic(consumer, "status.storage.topic",
                                       (TopicScan){topic, .take = take_state, &search}, error);
    /* A paused task keeps its connection. One that is unassigned may be about to start elsewhere.
     */
    const char *word = json_member_text(search.value, "state");
    *state = !topic || strcmp(word, "UNASSIGNED") == 0 ? TASK_UNKNOWN
             : !*word || strcmp(word, "FAILED") == 0   ? TASK_STOPPED
                                                       : TASK_RUNNING;
    json_object_put(search.value);
    return read;
}

/* As in Connect, the worker's topic counts where the connector's own has nothing. */
bool connect_find_offset(rd_kafka_t *consumer, Adoption *adoption, Error *error)
{
    const Options *options = adoption->options;
    const Property topics[] = {{"offsets.storage.topic", options->connect.own_offsets_topic, 0},
                               {"offset.storage.topic", options->connect.offsets_topic, 0}};
    Search search = {.options = options};
    bool read = true;
    for (const Property *topic = topics; topic < topics + COUNT_OF(topics) && read && !search.value;
         topic++) {
        if (!topic->value)
            continue;
        search.is_met = false;
        read = search_topic(consumer, topic->name,
                            (TopicScan){topic->value, .take = take_offset, &search}, error);
        adoption->lacks_offset =
            search.value
                ? NULL
                : arena_format(adoption->arena,
                               "The topic %s has no offset of the connector \"%s\" with the "
                               "topic prefix \"%s\". Check name, topic.prefix and %s, or give a "
                               "position with --at.",
                               topic->value, options->name, options->topic_prefix, topic->name);
    }
    adoption->offset = search.value;
    return read;
}
