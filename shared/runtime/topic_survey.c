#include "runtime/topic_survey.h"

#include "runtime/json.h"
#include "runtime/kafka_admin.h"
#include "runtime/kafka_position.h"
#include "runtime/schema_ids.h"
#include "runtime/schema_match.h"
#include "runtime/system.h"

/* A partition's last offsets may be those of transaction markers. */
enum { TAIL_LENGTH = 8, CONFLUENT_PREFIX_SIZE = 5 };

typedef enum KeyForm { KEYS_UNKNOWN, KEYS_AVRO, KEYS_WITH_SCHEMAS, KEYS_AS_TEXT } KeyForm;

static const char *const FORM_NAMES[] = {"", "Avro", "JSON with a schema", "text without a schema"};

typedef struct NewestKey {
    KeyForm form;
    int32_t schema_id;
    int64_t time;
} NewestKey;

typedef struct Surveyor {
    Arena *arena;
    rd_kafka_t *consumer;
    const Options *options;
    SchemaIds *ids; /* NULL unless the keys are Avro */
    TopicFindings *findings;
} Surveyor;

static void take_key(void *context, const rd_kafka_message_t *message)
{
    static const char wrapper[] = "{\"schema\":";
    NewestKey *newest = context;
    const unsigned char *key = message->key;
    int64_t time = rd_kafka_message_timestamp(message, NULL);
    if (message->key_len == 0 || (newest->form && time < newest->time))
        return;
    *newest = (NewestKey){KEYS_AS_TEXT, .time = time};
    if (message->key_len >= CONFLUENT_PREFIX_SIZE && *key == 0) {
        newest->form = KEYS_AVRO;
        newest->schema_id = (key[1] & INT8_MAX) << 24 | key[2] << 16 | key[3] << 8 | key[4];
    } else if (message->key_len > strlen(wrapper) && memcmp(key, wrapper, strlen(wrapper)) == 0) {
        newest->form = KEYS_WITH_SCHEMAS;
    }
}

static KeyForm own_form(const Options *options)
{
    const ConverterOptions *key = &options->key;
    return options->key_bytes != BYTES_ENCODED                     ? KEYS_UNKNOWN
           : key->encoding == ENCODING_AVRO                        ? KEYS_AVRO
           : key->encoding == ENCODING_JSON && key->schemas_enable ? KEYS_WITH_SCHEMAS
                                                                   : KEYS_AS_TEXT;
}

static bool compare_key_id(const Surveyor *surveyor, const char *topic, const char *schema,
                           int32_t old_id, Error *error)
{
    Arena *arena = surveyor->arena;
    TopicFindings *findings = surveyor->findings;
    Error refusal = {0};
    int32_t id = old_id;
    bool fits = schema_ids_find(surveyor->ids, topic, schema, &id, &refusal);
    if (refusal.kind == ERROR_TRANSIENT) {
        *error = refusal;
        return false;
    }
    properties_add(
        arena, &findings->key_ids,
        (Property){kafka_position_key_id_entry(arena, topic, schema_record_name(arena, schema)),
                   arena_format(arena, "%d", old_id), 0});
    if (fits && id == old_id) {
        findings->steady_count++;
        return true;
    }
    bool is_allowed = fits || patterns_match(&surveyor->options->key.registry.new_id_topics, topic,
                                             HEAP, &(Error){0}) == MATCH_YES;
    buffer_format(
        findings->differences, "- The keys of %s cannot keep the schema id %d, %s\n  %.*s\n", topic,
        old_id,
        is_allowed
            ? "so rows move to other partitions."
            : "so the run stops there until key.converter.allow.new.id.topics has the topic.",
        (int)strcspn(fits ? "Check key.converter.use.schema.id." : refusal.message, "\n"),
        fits ? "Check key.converter.use.schema.id." : refusal.message);
    return true;
}

static void check_truncates(const Surveyor *surveyor, const char *topic)
{
    const char *policy =
        options_skip(surveyor->options, OPERATION_TRUNCATE)
            ? NULL
            : kafka_topic_setting(surveyor->arena, surveyor->consumer, topic, "cleanup.policy");
    if (policy && strstr(policy, "compact"))
        buffer_format(surveyor->findings->differences,
                      "- The topic %s is compacted, so a TRUNCATE stops the run, unless "
                      "skipped.operations=t.\n",
                      topic);
}

/* `schema` is NULL where tables with different keys share the topic. */
static bool survey_topic(const Surveyor *surveyor, const char *topic, const char *schema,
                         Error *error)
{
    const KafkaOptions *kafka = &surveyor->options->kafka;
    NewestKey newest = {0};
    TopicScan scan = {topic, 0, RD_KAFKA_OFFSET_TAIL(TAIL_LENGTH), take_key, &newest};
    if (!kafka_count_partitions(surveyor->consumer, kafka, topic, &scan.partition_count, error) ||
        !kafka_scan_topic(surveyor->consumer, kafka, &scan, error))
        return false;
    if (scan.partition_count > 0)
        check_truncates(surveyor, topic);
    KeyForm form = own_form(surveyor->options);
    if (!newest.form || !form)
        return true;
    if (form != newest.form)
        buffer_format(
            surveyor->findings->differences,
            "- The keys of %s are %s, and this config makes them %s, so rows move to other "
            "partitions. Check key.converter, and the worker's settings for it.\n",
            topic, FORM_NAMES[newest.form], FORM_NAMES[form]);
    else if (form != KEYS_AVRO)
        surveyor->findings->steady_count++;
    else if (schema && *schema)
        return compare_key_id(surveyor, topic, schema, newest.schema_id, error);
    return true;
}

static json_object *schemas_by_topic(Arena *arena, const Survey *survey)
{
    json_object *schemas = json_object_new_object();
    for (size_t i = 0; i < survey->count; i++) {
        const char *finding = survey->findings[i];
        const char *space = strchr(finding, ' ');
        if (*finding != FINDING_TOPIC || !space)
            continue;
        const char *topic = arena_copy(arena, finding + 1, (size_t)(space - finding - 1));
        bool is_shared = json_object_object_get_ex(schemas, topic, NULL) &&
                         strcmp(json_member_text(schemas, topic), space + 1) != 0;
        json_set_text(schemas, topic, is_shared ? NULL : space + 1);
    }
    return schemas;
}

bool topic_survey(Arena *arena, rd_kafka_t *consumer, const Options *options, const Survey *survey,
                  TopicFindings *findings, Error *error)
{
    /* So that a search ends at the id in use, and registers nothing. */
    RegistryOptions looking = options->key.registry;
    looking.schema_id = looking.registers ? -1 : looking.schema_id;
    looking.registers = false;
    looking.new_id_topics = (PatternList){0};
    Surveyor surveyor = {arena, consumer, options, NULL, findings};
    if (own_form(options) == KEYS_AVRO && !(surveyor.ids = schema_ids_open("key", &looking, error)))
        return false;
    json_object *schemas = schemas_by_topic(arena, survey);
    bool sound = true;
    JSON_FOR_EACH(schemas, topic)
        sound =
            sound && survey_topic(&surveyor, topic.key, json_object_get_string(topic.val), error);
    json_object_put(schemas);
    schema_ids_close(surveyor.ids);
    return sound;
}
