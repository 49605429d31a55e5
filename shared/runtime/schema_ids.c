#include "runtime/schema_ids.h"

#include "core/properties.h"
#include "runtime/registry.h"
#include "runtime/schema_match.h"
#include "runtime/system.h"

#include <stdio.h>
#include <stdlib.h>

struct SchemaIds {
    const char *side;
    const RegistryOptions *options;
    Registry *registry;
    Arena scratch;
    json_object
        *latest; /* for each topic, the last {schema, id}: plans are often rebuilt unchanged */
};

typedef enum Method { METHOD_REGISTER, METHOD_FIXED_ID, METHOD_LATEST, METHOD_LOOK_UP } Method;

/* One schema on its way to an id. */
typedef struct Search {
    SchemaIds *ids;
    Method method;
    int32_t fixed_id;
    const char *topic;
    const char *schema;
    const char *subject;
    Error *error;
} Search;

SchemaIds *schema_ids_open(const char *side, const RegistryOptions *options, Error *error)
{
    Registry *registry = registry_open(side, options, error);
    if (!registry)
        return NULL;
    SchemaIds *ids = heap_zeroed(sizeof *ids);
    *ids = (SchemaIds){side, options, registry, {.allocator = HEAP}, json_object_new_object()};
    return ids;
}

void schema_ids_close(SchemaIds *ids)
{
    if (!ids)
        return;
    registry_close(ids->registry);
    json_object_put(ids->latest);
    arena_free(&ids->scratch);
    free(ids);
}

/* Leaves the subject NULL if the topic has none, or the registry is too old to know of any. */
static bool find_associated_subject(Search *search)
{
    const char *topic = search->topic;
    SchemaIds *ids = search->ids;
    Arena *scratch = &ids->scratch;
    const char *path = arena_format(
        scratch, "/associations/resources/%s/%s?resourceType=topic&associationType=%s",
        http_escaped(scratch, ids->options->cluster_id), http_escaped(scratch, topic), ids->side);
    json_object *reply;
    long status = registry_ask(ids->registry, path, NULL, &reply, search->error);
    size_t count = json_item_count(reply);
    if (count == 1)
        search->subject = arena_copy_text(
            scratch, json_member_text(json_object_array_get_idx(reply, 0), "subject"));
    bool found = status == HTTP_NOT_FOUND || (status == HTTP_OK && count <= 1);
    if (!found && status != 0)
        error_set(search->error, ERROR_PERMANENT,
                  "The Schema Registry names %zu subjects for the %ss of topic %s (HTTP status "
                  "%ld). Check %s.converter.subject.name.strategy.kafka.cluster.id and the topic's "
                  "associations.",
                  count, ids->side, topic, status, ids->side);
    json_object_put(reply);
    return found;
}

static bool name_subject(Search *search)
{
    const char *topic = search->topic;
    SchemaIds *ids = search->ids;
    Arena *scratch = &ids->scratch;
    SubjectNaming naming = ids->options->naming;
    if (naming == SUBJECT_ASSOCIATED) {
        if (!find_associated_subject(search))
            return false;
        if (search->subject)
            return true;
        naming = ids->options->fallback_naming;
    }
    if (naming == SUBJECT_OF_TOPIC)
        search->subject = arena_format(scratch, "%s-%s", topic, ids->side);
    else if (naming == SUBJECT_OF_RECORD)
        search->subject = schema_record_name(scratch, search->schema);
    else if (naming == SUBJECT_OF_TOPIC_AND_RECORD)
        search->subject =
            arena_format(scratch, "%s-%s", topic, schema_record_name(scratch, search->schema));
    return search->subject ||
           FAIL(search->error, ERROR_PERMANENT,
                "No subject is associated with the %ss of topic %s. Associate one, or set "
                "%s.converter.subject.name.strategy.fallback.type=topic.",
                ids->side, topic, ids->side);
}

static bool sends_schema(const Search *search)
{
    return search->method == METHOD_REGISTER || search->method == METHOD_LOOK_UP;
}

static const char *path_of(const Search *search)
{
    const RegistryOptions *options = search->ids->options;
    Arena *scratch = &search->ids->scratch;
    const char *subject = http_escaped(scratch, search->subject);
    const char *normalize = options->normalizes ? "true" : "false";
    switch (search->method) {
    case METHOD_REGISTER:
        return arena_format(scratch, "/subjects/%s/versions?normalize=%s", subject, normalize);
    case METHOD_FIXED_ID:
        return arena_format(scratch, "/schemas/ids/%d?subject=%s&format=resolved", search->fixed_id,
                            subject);
    case METHOD_LATEST:
        return arena_format(scratch, "/subjects/%s/versions/latest?format=resolved", subject);
    default:
        return arena_format(scratch, "/subjects/%s?normalize=%s&deleted=false&format=resolved",
                            subject, normalize);
    }
}

/* Ends a message. The schema is too long for one, and for log_line(). */
static bool advise_registering(const Search *search)
{
    log_line("Rowcast's schema for subject %s is:", search->subject);
    fprintf(stderr, "%s\n", search->schema);
    error_add(search->error, ERROR_PERMANENT,
              "Register Rowcast's schema, which is logged above, under that subject%s, or set "
              "%s.converter.auto.register.schemas=true.",
              search->method == METHOD_FIXED_ID ? " and put its id in use.schema.id" : "",
              search->ids->side);
    return false;
}

typedef struct Version {
    int32_t id;
    const char *schema;
} Version;

typedef struct Versions {
    Version *items; /* the newest first */
    size_t count;
} Versions;

/* Leaves `reply` NULL where the registry has no such thing. */
static bool fetch(const Search *search, const char *path, json_object **reply, Error *error)
{
    long status = registry_ask(search->ids->registry, path, NULL, reply, error);
    if (status == HTTP_OK)
        return true;
    if (status != 0 && status != HTTP_NOT_FOUND)
        error_set(error, ERROR_PERMANENT,
                  "The Schema Registry does not give the schemas of subject %s (HTTP status %ld): "
                  "%.2000s\nCheck %s.converter.schema.registry.url.",
                  search->subject, status, json_member_text(*reply, "message"), search->ids->side);
    json_object_put(*reply);
    *reply = NULL;
    return status == HTTP_NOT_FOUND;
}

static bool fetch_versions(const Search *search, Versions *versions, Error *error)
{
    Arena *scratch = &search->ids->scratch;
    const char *path =
        arena_format(scratch, "/subjects/%s/versions", http_escaped(scratch, search->subject));
    json_object *numbers;
    bool fetched = fetch(search, path, &numbers, error);
    for (size_t i = json_item_count(numbers); fetched && i-- > 0;) {
        json_object *reply;
        int number = json_object_get_int(json_object_array_get_idx(numbers, i));
        fetched = fetch(search, arena_format(scratch, "%s/%d?format=resolved", path, number),
                        &reply, error);
        if (reply)
            *ARENA_PUSH(scratch, versions->items, versions->count) =
                (Version){json_object_get_int(json_object_object_get(reply, "id")),
                          arena_copy_text(scratch, json_member_text(reply, "schema"))};
        json_object_put(reply);
    }
    json_object_put(numbers);
    return fetched;
}

/* Registries word their reasons in many ways, and seldom by the column's name. One that does not
 * tell the subject's level of compatibility is taken to check both ways. */
static const char *find_faults(const Search *search)
{
    Arena *scratch = &search->ids->scratch;
    Error unused;
    json_object *config;
    fetch(search,
          arena_format(scratch, "/config/%s?defaultToGlobal=true",
                       http_escaped(scratch, search->subject)),
          &config, &unused);
    const char *level = json_member_text(config, "compatibilityLevel");
    bool checks_backward = !text_starts_with_any_case(level, "FORWARD");
    bool checks_forward = !text_starts_with_any_case(level, "BACKWARD");
    json_object_put(config);

    Versions versions = {0};
    fetch_versions(search, &versions, &unused);
    const char *faults = NULL;
    for (size_t i = 0; i < versions.count && !faults; i++) {
        if (checks_backward)
            faults = schema_faults(scratch, search->schema, versions.items[i].schema, true);
        if (checks_forward && !faults)
            faults = schema_faults(scratch, search->schema, versions.items[i].schema, false);
    }
    return faults ? faults : "no column seems to be at fault";
}

static bool is_for_keys(const SchemaIds *ids)
{
    return strcmp(ids->side, "key") == 0;
}

static bool explain_conflict(const Search *search, json_object *reply)
{
    return FAIL(
        search->error, ERROR_PERMANENT,
        "The Schema Registry refuses the new schema for subject %s as incompatible: "
        "%.1000s.\nIt says: %.1500s\nOnce the consumers are ready for the change, relax the "
        "subject: PUT {\"compatibility\":\"NONE\"} to the registry's /config/%s. Or %s. "
        "Then start again, and no change is lost.",
        search->subject, find_faults(search), json_member_text(reply, "message"),
        http_escaped(&search->ids->scratch, search->subject),
        is_for_keys(search->ids) ? "keep the old key with message.key.columns"
                                 : "leave the column out with column.exclude.list");
}

static bool explain_refusal(const Search *search, long status, json_object *reply)
{
    if (status == HTTP_CONFLICT)
        return explain_conflict(search, reply);
    bool registers = search->method == METHOD_REGISTER;
    error_set(search->error, ERROR_PERMANENT,
              "The Schema Registry %s the schema for subject %s (HTTP status %ld): %.2000s",
              registers ? "refuses" : "does not give", search->subject, status,
              json_member_text(reply, "message"));
    if (!registers && status == HTTP_NOT_FOUND)
        return advise_registering(search);
    error_add(search->error, ERROR_PERMANENT, "Check %s.converter.schema.registry.url.",
              search->ids->side);
    return false;
}

/* Confluent's serializer would write with the registry's schema. Our bytes are already written. */
static bool check_reply(const Search *search, json_object *reply, int32_t id)
{
    json_object *rules = json_object_object_get(reply, "ruleSet");
    if (json_item_count(json_object_object_get(rules, "domainRules")) > 0 ||
        json_item_count(json_object_object_get(rules, "encodingRules")) > 0)
        return FAIL(search->error, ERROR_PERMANENT,
                    "Schema %d, for subject %s, has rules that a producer must run, such as "
                    "encryption, and Rowcast runs none. Use a subject without rules.",
                    id, search->subject);

    const char *theirs = json_member_text(reply, "schema");
    const char *difference = sends_schema(search) && !*theirs
                                 ? NULL
                                 : schema_difference(&search->ids->scratch, search->schema, theirs);
    if (!difference)
        return true;
    error_set(
        search->error, ERROR_PERMANENT,
        "Schema %d, which the registry gives for subject %s, would misread Rowcast's records: "
        "%s.",
        id, search->subject, difference);
    if (!sends_schema(search))
        return advise_registering(search);
    error_add(search->error, ERROR_PERMANENT,
              "Make the registry keep schemas as they are sent, or use another subject.");
    return false;
}

static bool ask_for_id(const Search *search, json_object *body, int32_t *id)
{
    json_object *reply;
    long status = registry_ask(search->ids->registry, path_of(search),
                               sends_schema(search) ? body : NULL, &reply, search->error);
    json_object *given = json_object_object_get(reply, "id");
    bool is_fixed = search->method == METHOD_FIXED_ID;
    *id = is_fixed ? search->fixed_id : json_object_get_int(given);
    bool found = status == HTTP_OK && (is_fixed || json_object_is_type(given, json_type_int))
                     ? check_reply(search, reply, *id)
                     : status != 0 && explain_refusal(search, status, reply);
    json_object_put(reply);
    return found;
}

static Method method_of(const RegistryOptions *options)
{
    return options->registers        ? METHOD_REGISTER
           : options->schema_id >= 0 ? METHOD_FIXED_ID
           : options->uses_latest    ? METHOD_LATEST
                                     : METHOD_LOOK_UP;
}

static Search with_id(Search search, int32_t id)
{
    search.method = METHOD_FIXED_ID;
    search.fixed_id = id;
    return search;
}

static bool refuse_new_key_id(const Search *search, int32_t old_id, const char *difference)
{
    return FAIL(search->error, ERROR_PERMANENT,
                "The keys of topic %s have schema %d, of subject %s, which no longer fits: %s.\nA "
                "new id changes the bytes of every key. So a row's later records may go to another "
                "partition than its earlier ones, and compaction no longer joins them.\nTo accept "
                "that, add %s to key.converter.allow.new.id.topics. Or keep the old key with "
                "message.key.columns, or route the table to a new topic. Then start again, and no "
                "change is lost.",
                search->topic, old_id, search->subject, difference, search->topic);
}

/* How likely it is that the topic's keys have this schema, if it reads ours at all. */
typedef enum Likeness { UNLIKE, OF_ANOTHER_TABLE, OF_THIS_TABLE, IDENTICAL } Likeness;

static Likeness likeness_of(Arena *arena, const char *ours, const char *theirs)
{
    if (schema_difference(arena, ours, theirs))
        return UNLIKE;
    if (strcmp(schema_record_name(arena, ours), schema_record_name(arena, theirs)) != 0)
        return OF_ANOTHER_TABLE;
    return strcmp(ours, theirs) == 0 ? IDENTICAL : OF_THIS_TABLE;
}

static bool choose_among_versions(Search *search, bool may_change)
{
    Arena *scratch = &search->ids->scratch;
    Versions versions = {0};
    if (!fetch_versions(search, &versions, search->error))
        return false;
    /* Tables that share a topic may need their own ids, to keep equal keys apart. */
    Likeness best = may_change ? OF_ANOTHER_TABLE : UNLIKE;
    for (size_t i = 0; i < versions.count; i++) {
        Likeness likeness = likeness_of(scratch, search->schema, versions.items[i].schema);
        if (likeness > best) {
            best = likeness;
            *search = with_id(*search, versions.items[i].id);
        }
    }
    return best != UNLIKE || versions.count == 0 ||
           refuse_new_key_id(search, versions.items[0].id,
                             schema_difference(scratch, search->schema, versions.items[0].schema));
}

/* The id is among the bytes that choose a key's partition. This fixes the search to the one in use,
 * or leaves it alone where a new one does no harm or is allowed. */
static bool keep_key_id(Search *search, int32_t last_id)
{
    SchemaIds *ids = search->ids;
    Match allowed =
        patterns_match(&ids->options->new_id_topics, search->topic, HEAP, search->error);
    if (allowed == MATCH_FAILED)
        return false;
    if (last_id != NO_SCHEMA_ID) {
        Search last = with_id(*search, last_id);
        json_object *reply;
        if (!fetch(search, path_of(&last), &reply, search->error))
            return false;
        const char *difference = reply ? schema_difference(&ids->scratch, search->schema,
                                                           json_member_text(reply, "schema"))
                                       : "the registry does not have it";
        json_object_put(reply);
        if (!difference) {
            *search = last;
            return true;
        }
        if (allowed == MATCH_NO)
            return refuse_new_key_id(search, last_id, difference);
    }
    return search->method == METHOD_LATEST || choose_among_versions(search, allowed == MATCH_YES);
}

bool schema_ids_find(SchemaIds *ids, const char *topic, const char *schema, int32_t *id,
                     Error *error)
{
    json_object *entry = json_object_object_get(ids->latest, topic);
    if (strcmp(json_member_text(entry, "schema"), schema) == 0) {
        *id = json_object_get_int(json_object_object_get(entry, "id"));
        return true;
    }
    arena_reset(&ids->scratch);
    entry = json_object_new_object();
    json_set_text(entry, "schema", schema);
    Search search = {
        ids, method_of(ids->options), (int32_t)ids->options->schema_id, topic, schema, NULL, error};
    bool keeps_id = is_for_keys(ids) && search.method != METHOD_FIXED_ID;
    if (!name_subject(&search) || (keeps_id && !keep_key_id(&search, *id)) ||
        !ask_for_id(&search, entry, id)) {
        json_object_put(entry);
        return false;
    }
    json_object_object_add(entry, "id", json_object_new_int(*id));
    json_object_object_add(ids->latest, topic, entry);
    return true;
}
