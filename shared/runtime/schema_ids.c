#include "runtime/schema_ids.h"

#include "runtime/registry.h"
#include "runtime/schema_match.h"
#include "runtime/system.h"

#include <inttypes.h>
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

static const char *record_name(Arena *arena, const char *schema)
{
    json_object *record = json_tokener_parse(schema);
    const char *space = json_member_text(record, "namespace");
    const char *name =
        arena_format(arena, "%s%s%s", space, *space ? "." : "", json_member_text(record, "name"));
    json_object_put(record);
    return name;
}

/* Leaves the subject NULL if the topic has none, or the registry is too old to know of any. */
static bool find_associated_subject(Search *search, const char *topic)
{
    SchemaIds *ids = search->ids;
    Arena *scratch = &ids->scratch;
    const char *path =
        arena_format(scratch, "/associations/resources/%s/%s?resourceType=topic&associationType=%s",
                     registry_escaped(scratch, ids->options->cluster_id),
                     registry_escaped(scratch, topic), ids->side);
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

static bool name_subject(Search *search, const char *topic)
{
    SchemaIds *ids = search->ids;
    Arena *scratch = &ids->scratch;
    SubjectNaming naming = ids->options->naming;
    if (naming == SUBJECT_ASSOCIATED) {
        if (!find_associated_subject(search, topic))
            return false;
        if (search->subject)
            return true;
        naming = ids->options->fallback_naming;
    }
    if (naming == SUBJECT_OF_TOPIC)
        search->subject = arena_format(scratch, "%s-%s", topic, ids->side);
    else if (naming == SUBJECT_OF_RECORD)
        search->subject = record_name(scratch, search->schema);
    else if (naming == SUBJECT_OF_TOPIC_AND_RECORD)
        search->subject =
            arena_format(scratch, "%s-%s", topic, record_name(scratch, search->schema));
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
    const char *subject = registry_escaped(scratch, search->subject);
    const char *normalize = options->normalizes ? "true" : "false";
    switch (search->method) {
    case METHOD_REGISTER:
        return arena_format(scratch, "/subjects/%s/versions?normalize=%s", subject, normalize);
    case METHOD_FIXED_ID:
        return arena_format(scratch, "/schemas/ids/%" PRId64 "?subject=%s&format=resolved",
                            options->schema_id, subject);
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

static bool explain_refusal(const Search *search, long status, json_object *reply)
{
    bool registers = search->method == METHOD_REGISTER;
    error_set(search->error, ERROR_PERMANENT,
              "The Schema Registry %s the schema for subject %s (HTTP status %ld): %.2000s",
              registers ? "refuses" : "does not give", search->subject, status,
              json_member_text(reply, "message"));
    if (!registers && status == HTTP_NOT_FOUND)
        return advise_registering(search);
    error_add(search->error, ERROR_PERMANENT,
              status == HTTP_CONFLICT ? "Set that subject's compatibility to NONE, or leave the "
                                        "column at fault out with column.exclude.list."
                                      : "Check %s.converter.schema.registry.url.",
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
    *id = is_fixed ? (int32_t)search->ids->options->schema_id : json_object_get_int(given);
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
    Search search = {ids, method_of(ids->options), schema, NULL, error};
    if (!name_subject(&search, topic) || !ask_for_id(&search, entry, id)) {
        json_object_put(entry);
        return false;
    }
    json_object_object_add(entry, "id", json_object_new_int(*id));
    json_object_object_add(ids->latest, topic, entry);
    return true;
}
