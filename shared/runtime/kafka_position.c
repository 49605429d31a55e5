#include "runtime/kafka_position.h"

#include "runtime/kafka_admin.h"
#include "runtime/kafka_reader.h"
#include "runtime/position.h"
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

const char *kafka_position_key_id_entry(Arena *arena, const char *topic, const char *record_name)
{
    return arena_format(arena, KEY_ID_ENTRY "%s/%s", topic, record_name);
}

static size_t count_slashes(const char *text)
{
    size_t count = 0;
    for (; (text = strchr(text, '/')); text++)
        count++;
    return count;
}

/* A name may hold slashes, so the keys of "a/b" also start as those of "a" do. */
bool kafka_position_is_own(const char *connector, const char *key, const char *value)
{
    size_t length = strlen(connector);
    if (strncmp(key, connector, length) != 0 || (key[length] && key[length] != '/'))
        return false;
    Owner owner = position_entry_owner(value, connector);
    if (owner != OWNER_UNNAMED || !key[length])
        return owner == OWNER_THIS;
    const char *entry = key + length + 1;
    return strncmp(entry, KEY_ID_ENTRY, strlen(KEY_ID_ENTRY)) == 0
               ? count_slashes(entry) == 2 && *value != '{'
               : strncmp(entry, REQUEST_ENTRY, strlen(REQUEST_ENTRY)) == 0 && !strchr(entry, '/');
}

typedef struct Loading {
    const char *connector;
    json_object *values;
} Loading;

static void note_value(void *context, const rd_kafka_message_t *message)
{
    const Loading *loading = context;
    char *key = heap_text((Bytes){message->key ? message->key : "", message->key_len});
    if (strncmp(key, loading->connector, strlen(loading->connector)) == 0)
        json_object_object_add(loading->values, key,
                               message->payload
                                   ? json_object_new_string_len(message->payload, (int)message->len)
                                   : NULL);
    free(key);
}

static bool read_values(rd_kafka_t *consumer, const KafkaOptions *options, Loading *loading,
                        Error *error)
{
    return kafka_scan_topic(consumer, options,
                            &(TopicScan){options->position_topic, POSITION_PARTITION + 1,
                                         RD_KAFKA_OFFSET_BEGINNING, note_value, loading},
                            error);
}

bool kafka_position_load(const KafkaOptions *options, const char *connector, json_object *values,
                         Error *error)
{
    rd_kafka_t *consumer = kafka_consumer_new(options, "10", NULL, error);
    if (!consumer)
        return false;
    rd_kafka_topic_t *topic = kafka_open_topic(consumer, options->position_topic, NULL, error);
    bool loaded = topic && read_values(consumer, options, &(Loading){connector, values}, error);
    if (topic)
        rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(consumer);
    return loaded;
}

typedef struct PositionView {
    Sink sink;
    const char *connector;
    json_object *values;
} PositionView;

static bool load_from_view(Sink *sink, Arena *arena, const char *name, Bytes *text, Error *error)
{
    (void)error;
    const PositionView *view = (PositionView *)sink;
    *text = kafka_position_entry(arena, view->values, view->connector, name);
    return true;
}

static void close_view(Sink *sink)
{
    json_object_put(((PositionView *)sink)->values);
}

Sink *kafka_position_view(Arena *arena, const KafkaOptions *options, const char *connector,
                          Error *error)
{
    rd_kafka_t *consumer = kafka_reader_open(options, error);
    if (!consumer)
        return NULL;
    PositionView *view = ARENA_NEW(arena, PositionView, 1);
    *view = (PositionView){
        {.load = load_from_view,
         .close = close_view,
         .position_place = arena_format(arena, "the topic %s", options->position_topic)},
        connector,
        json_object_new_object()};
    int32_t count;
    bool loaded =
        kafka_count_partitions(consumer, options, options->position_topic, &count, error) &&
        (count == 0 || read_values(consumer, options, &(Loading){connector, view->values}, error));
    rd_kafka_destroy(consumer);
    if (!loaded)
        close_view(&view->sink);
    return loaded ? &view->sink : NULL;
}

Bytes kafka_position_entry(Arena *arena, json_object *values, const char *connector,
                           const char *entry)
{
    json_object *value =
        json_object_object_get(values, kafka_position_key(arena, connector, entry));
    return value ? bytes_of_text(json_object_get_string(value)) : (Bytes){NULL, 0};
}
