#include "runtime/kafka_sink.h"

#include "runtime/frame_walker.h"
#include "runtime/kafka_fence.h"
#include "runtime/kafka_position.h"
#include "runtime/kafka_producer.h"
#include "runtime/schema_ids.h"
#include "runtime/schema_match.h"
#include "runtime/system.h"

#include <stdlib.h>

enum { KEY, VALUE, SIDE_COUNT };
static const char *const SIDE_NAMES[] = {"key", "value"};

/* A zero, then the schema's id with its high byte first. */
enum { CONFLUENT_PREFIX_SIZE = 5 };

typedef struct KafkaRoute {
    Topic *topic;
    char *topic_name;
    int32_t partition;
    struct {
        char *schema; /* NULL unless it is Avro */
        bool has_id;
        char prefix[CONFLUENT_PREFIX_SIZE];
    } sides[SIDE_COUNT];
} KafkaRoute;

typedef enum CheckpointStage {
    STAGE_NONE,
    STAGE_AWAITING_RECORDS,
    STAGE_AWAITING_POSITION
} CheckpointStage;

typedef struct KafkaSink {
    Sink sink;
    const Options *options;
    TopicRules rules;
    Producer *producer;
    SchemaIds *schema_ids[SIDE_COUNT];
    Topic *position_topic;
    FrameWalker walker;
    Arena prefixed; /* the keys and values of one message */

    /* A checkpoint sends new records to the other counter, and waits for this one to reach zero. */
    size_t unacknowledged[2];
    int counter_in_use;
    CheckpointStage stage;
    const Properties *entries;
    json_object *loaded;
} KafkaSink;

static const ConverterOptions *converter_of(const Options *options, int side)
{
    return side == KEY ? &options->key : &options->value;
}

static void close_route(void *opened)
{
    KafkaRoute *route = opened;
    for (int side = KEY; side < SIDE_COUNT; side++)
        free(route->sides[side].schema);
    free(route->topic_name);
    free(route);
}

/* A row may name its topic, and must not forge a position or a signal. */
static bool check_not_reserved(const Options *options, const char *topic, Error *error)
{
    const SignalOptions *signals = &options->signals;
    bool is_for_signals =
        signals_come_by(signals, CHANNEL_KAFKA) && strcmp(topic, signals->topic) == 0;
    return (!is_for_signals && strcmp(topic, options->kafka.position_topic) != 0) ||
           FAIL(error, ERROR_PERMANENT,
                "A record is routed to %s, which is the topic of %s. Route such records elsewhere, "
                "as RegexRouter can.",
                topic, is_for_signals ? "signals" : "positions");
}

static void *open_route(void *context, const Route *route, Error *error)
{
    KafkaSink *kafka = context;
    char *name = heap_text(route->topic);
    const TopicRule *rule;
    Topic *topic = check_not_reserved(kafka->options, name, error) &&
                           topic_rules_find(&kafka->rules, name, &rule, error)
                       ? producer_topic(kafka->producer, name, rule, error)
                       : NULL;
    if (!topic) {
        free(name);
        return NULL;
    }
    KafkaRoute *opened = heap_zeroed(sizeof *opened);
    *opened = (KafkaRoute){.topic = topic, .topic_name = name, .partition = route->partition};
    for (int side = KEY; side < SIDE_COUNT; side++) {
        Bytes schema = side == KEY ? route->key.schema : route->value.schema;
        opened->sides[side].schema = schema.data ? heap_text(schema) : NULL;
    }
    return opened;
}

/* Both texts must stay until producer_release(). A NULL value removes the entry. */
static bool send_entry(KafkaSink *kafka, const char *key, const char *value, size_t *unacknowledged,
                       Error *error)
{
    Record record = {.key = bytes_of_text(key),
                     .value = value ? bytes_of_text(value) : (Bytes){NULL, 0}};
    return producer_send(kafka->producer, kafka->position_topic, POSITION_PARTITION, &record,
                         unacknowledged, error);
}

/* Under one id, the equal keys of two tables would count as one, and compaction drop a row. */
static bool check_id_is_own(KafkaSink *kafka, const char *topic, int32_t id, Error *error)
{
    const char *prefix =
        kafka_position_key(&kafka->prefixed, kafka->options->name,
                           kafka_position_key_id_entry(&kafka->prefixed, topic, ""));
    JSON_FOR_EACH(kafka->loaded, noted)
        if (strncmp(noted.key, prefix, strlen(prefix)) == 0 &&
            json_object_get_int(noted.val) == id && kafka->options->key.registry.schema_id < 0)
            return FAIL(error, ERROR_PERMANENT,
                        "Another table's keys in the topic %s have the same fields (%s). To give "
                        "each table "
                        "an id of its own, add the topic to key.converter.allow.new.id.topics. If "
                        "it is one table under "
                        "a new name, give it that name with SetSchemaMetadata$Key. Then "
                        "start again, and no change is lost.",
                        topic, noted.key + strlen(prefix));
    return true;
}

/* The id in use is noted beside the position, since others can change or delete its subject. */
static bool find_key_id(KafkaSink *kafka, const KafkaRoute *route, int32_t *id, Error *error)
{
    Arena *arena = &kafka->prefixed;
    const char *schema = route->sides[KEY].schema;
    const char *entry = kafka_position_key(
        arena, kafka->options->name,
        kafka_position_key_id_entry(arena, route->topic_name, schema_record_name(arena, schema)));
    json_object *noted = json_object_object_get(kafka->loaded, entry);
    int32_t last_id = *id = noted ? json_object_get_int(noted) : NO_SCHEMA_ID;
    if (!schema_ids_find(kafka->schema_ids[KEY], route->topic_name, schema, id, error))
        return false;
    if (*id == last_id)
        return true;
    if (!check_id_is_own(kafka, route->topic_name, *id, error))
        return false;
    json_object_object_add(kafka->loaded, entry, json_object_new_int(*id));
    return send_entry(kafka, entry, arena_format(arena, "%d", *id),
                      &kafka->unacknowledged[kafka->counter_in_use], error);
}

/* As in AvroConverter, a schema is registered when the first datum needs it. */
static bool add_prefix(KafkaSink *kafka, KafkaRoute *route, int side, Bytes *datum, Error *error)
{
    if (!datum->data || !route->sides[side].schema)
        return true;
    char *prefix = route->sides[side].prefix;
    if (!route->sides[side].has_id) {
        int32_t id;
        if (side == KEY ? !find_key_id(kafka, route, &id, error)
                        : !schema_ids_find(kafka->schema_ids[side], route->topic_name,
                                           route->sides[side].schema, &id, error))
            return false;
        for (int i = 1; i < CONFLUENT_PREFIX_SIZE; i++)
            prefix[i] = (char)(id >> (8 * (CONFLUENT_PREFIX_SIZE - 1 - i)));
        route->sides[side].has_id = true;
    }
    char *prefixed = arena_take(&kafka->prefixed, CONFLUENT_PREFIX_SIZE + datum->length);
    memcpy(mempcpy(prefixed, prefix, CONFLUENT_PREFIX_SIZE), datum->data, datum->length);
    *datum = (Bytes){prefixed, CONFLUENT_PREFIX_SIZE + datum->length};
    return true;
}

static bool take_record(void *context, void *opened, const Record *record, Error *error)
{
    KafkaSink *kafka = context;
    KafkaRoute *route = opened;
    Record wire = *record;
    return add_prefix(kafka, route, KEY, &wire.key, error) &&
           add_prefix(kafka, route, VALUE, &wire.value, error) &&
           producer_send(kafka->producer, route->topic, route->partition, &wire,
                         &kafka->unacknowledged[kafka->counter_in_use], error);
}

/* Returns false. With the fence shut, whatever else went wrong is its doing. */
static bool note_failure(KafkaSink *kafka, Error *error)
{
    kafka->sink.has_lost_lock = kafka_fence_is_shut();
    kafka->sink.is_cut_off = kafka->sink.has_lost_lock || producer_is_cut_off(kafka->producer);
    if (kafka->sink.has_lost_lock)
        error_set(error, ERROR_TRANSIENT,
                  "The database's connection that holds the connector's lock may be lost, so "
                  "nothing more is sent to Kafka.");
    return false;
}

static bool claim(Sink *sink, int lock_socket, Error *error)
{
    KafkaSink *kafka = (KafkaSink *)sink;
    kafka_fence_watch(lock_socket, kafka->options->database.silence_timeout_ms / 2);
    return producer_take_over(kafka->producer, error) || note_failure(kafka, error);
}

static bool release(Sink *sink, Error *error)
{
    (void)error;
    KafkaSink *kafka = (KafkaSink *)sink;
    producer_disconnect(kafka->producer);
    kafka_fence_forget();
    kafka->unacknowledged[0] = kafka->unacknowledged[1] = 0;
    kafka->stage = STAGE_NONE;
    return true;
}

static bool deliver(Sink *sink, Bytes message, Error *error)
{
    KafkaSink *kafka = (KafkaSink *)sink;
    bool walked = frame_walker_walk(&kafka->walker, message, error);
    bool released = producer_release(kafka->producer, walked ? error : &(Error){0});
    arena_reset(&kafka->prefixed);
    return (walked && released) || note_failure(kafka, error);
}

static bool load(Sink *sink, Arena *arena, const char *name, Bytes *text, Error *error)
{
    KafkaSink *kafka = (KafkaSink *)sink;
    const Options *options = kafka->options;
    if (!*name) {
        json_object_put(kafka->loaded);
        kafka->loaded = json_object_new_object();
        if (!kafka_position_load(&options->kafka, options->name, kafka->loaded, error)) {
            sink->is_cut_off = error->kind == ERROR_TRANSIENT || kafka_fence_is_shut();
            return false;
        }
    }
    *text = kafka_position_entry(arena, kafka->loaded, options->name, name);
    return true;
}

static bool send_entries(KafkaSink *kafka, size_t *unacknowledged, Error *error)
{
    Arena arena = {.allocator = HEAP};
    bool sent = true;
    for (size_t i = 0; i < kafka->entries->count && sent; i++) {
        const Property *entry = &kafka->entries->items[i];
        sent = send_entry(kafka, kafka_position_key(&arena, kafka->options->name, entry->name),
                          entry->value, unacknowledged, error);
    }
    sent = sent && producer_release(kafka->producer, error);
    arena_free(&arena);
    return sent;
}

static void checkpoint(Sink *sink, const Properties *entries)
{
    KafkaSink *kafka = (KafkaSink *)sink;
    kafka->counter_in_use = !kafka->counter_in_use;
    kafka->stage = STAGE_AWAITING_RECORDS;
    kafka->entries = entries;
}

static bool commit_with_position(KafkaSink *kafka, bool *stored, Error *error)
{
    if (kafka->stage == STAGE_NONE)
        return producer_poll(kafka->producer, 0, error);
    kafka->stage = STAGE_NONE;
    *stored = send_entries(kafka, kafka->unacknowledged, error) &&
              producer_commit(kafka->producer, error);
    return *stored;
}

static bool store_after_records(KafkaSink *kafka, int wait_millis, bool *stored, Error *error)
{
    size_t *awaited = &kafka->unacknowledged[!kafka->counter_in_use];
    if (!producer_poll(kafka->producer, *awaited > 0 ? wait_millis : 0, error))
        return false;
    if (kafka->stage == STAGE_NONE || *awaited > 0)
        return true;
    if (kafka->stage == STAGE_AWAITING_POSITION) {
        kafka->stage = STAGE_NONE;
        *stored = true;
        return true;
    }
    if (!send_entries(kafka, awaited, error))
        return false;
    kafka->stage = STAGE_AWAITING_POSITION;
    return true;
}

static bool poll_sink(Sink *sink, int wait_millis, bool *stored, Error *error)
{
    KafkaSink *kafka = (KafkaSink *)sink;
    return (sink->transaction_millis_max
                ? commit_with_position(kafka, stored, error)
                : store_after_records(kafka, wait_millis, stored, error)) ||
           note_failure(kafka, error);
}

static bool erase(Sink *sink, Error *error)
{
    KafkaSink *kafka = (KafkaSink *)sink;
    const char *connector = kafka->options->name;
    Arena arena = {.allocator = HEAP};
    Properties removals = {0};
    properties_add(&arena, &removals, (Property){"", NULL, 0});
    JSON_FOR_EACH(kafka->loaded, entry)
        if (entry.val && strcmp(entry.key, connector) != 0 &&
            kafka_position_is_own(connector, entry.key, json_object_get_string(entry.val)))
            properties_add(&arena, &removals,
                           (Property){entry.key + strlen(connector) + 1, NULL, 0});
    bool erased = sink_store(sink, &removals, error);
    arena_free(&arena);
    return erased;
}

static void close_sink(Sink *sink)
{
    KafkaSink *kafka = (KafkaSink *)sink;
    frame_walker_free(&kafka->walker);
    json_object_put(kafka->loaded);
    producer_close(kafka->producer);
    for (int side = KEY; side < SIDE_COUNT; side++)
        schema_ids_close(kafka->schema_ids[side]);
    arena_free(&kafka->prefixed);
}

void kafka_sink_check_options(const Options *options, Error *error)
{
    for (int side = KEY; side < SIDE_COUNT; side++) {
        const ConverterOptions *converter = converter_of(options, side);
        const char *name = SIDE_NAMES[side];
        if (!converter->encoding_is_stated)
            error_add(error, ERROR_CONFIG,
                      "Nothing says which format each %s has in Kafka. Set %s.converter, or give "
                      "the worker's file with --worker, or use --format.",
                      name, name);
        else if (converter->encoding == ENCODING_AVRO && !converter->registry.urls)
            error_add(error, ERROR_CONFIG, "Avro in Kafka needs %s.converter.schema.registry.url.",
                      name);
    }
}

static bool connect_all(KafkaSink *kafka, const char *transactional_id, Error *error)
{
    const KafkaOptions *options = &kafka->options->kafka;
    for (int side = KEY; side < SIDE_COUNT; side++) {
        const ConverterOptions *converter = converter_of(kafka->options, side);
        if (converter->encoding == ENCODING_AVRO &&
            !(kafka->schema_ids[side] =
                  schema_ids_open(SIDE_NAMES[side], &converter->registry, error)))
            return false;
    }
    return (kafka->producer = producer_open(options, transactional_id, error)) &&
           kafka_position_prepare(producer_client(kafka->producer), options, error) &&
           (kafka->position_topic =
                producer_topic(kafka->producer, options->position_topic, NULL, error));
}

static const char *choose_transactional_id(Arena *arena, const Options *options)
{
    const KafkaOptions *kafka = &options->kafka;
    if (!kafka->exactly_once && !kafka->worker_exactly_once)
        return NULL;
    return kafka->transactional_id
               ? kafka->transactional_id
               : arena_format(arena, "%s-%s", kafka->position_topic, options->name);
}

Sink *kafka_sink_open(Arena *arena, const Options *options, Error *error)
{
    static const FrameHandler handler = {open_route, close_route, take_record};
    const char *transactional_id = choose_transactional_id(arena, options);
    KafkaSink *kafka = ARENA_NEW(arena, KafkaSink, 1);
    *kafka = (KafkaSink){
        .sink = {claim, load, deliver, checkpoint, poll_sink, release, close_sink,
                 arena_format(arena, "the topic %s", options->kafka.position_topic),
                 .transaction_millis_max =
                     transactional_id ? options->kafka.transaction_timeout_ms / 2 : 0,
                 .wants_prompt_checkpoints = transactional_id != NULL,
                 .trusts_predecessor = transactional_id == NULL, .erase = erase},
        .options = options,
        .rules = topic_rules_parse(arena, &options->kafka, error),
        .walker = {.handler = &handler, .context = kafka},
        .prefixed.allocator = HEAP,
    };
    if (connect_all(kafka, transactional_id, error))
        return &kafka->sink;
    close_sink(&kafka->sink);
    return NULL;
}
