#include "runtime/config.h"

#include "core/utf8.h"
#include "runtime/json.h"
#include "runtime/polling_config.h"
#include "runtime/system.h"

#include <errno.h>
#include <stdlib.h>

/* Each may read a file. */
enum { REFERENCES_MAX = 2000 };

static int line_at(Bytes text, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < offset && i < text.length; i++)
        line += text.data[i] == '\n';
    return line;
}

static bool read_text(Arena *arena, const char *path, Bytes *text, Error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (!read_file(arena, path, PROPERTIES_TEXT_MAX, text))
        return FAIL(error, ERROR_CONFIG, "Cannot read %s: %s.", path, strerror(errno));
    if (text->length > PROPERTIES_TEXT_MAX)
        return FAIL(error, ERROR_CONFIG, "%s is larger than %d bytes, which no config is.", path,
                    PROPERTIES_TEXT_MAX);
    size_t valid = utf8_valid_prefix(bytes_of_text(text->data));
    if (valid < text->length)
        return FAIL(error, ERROR_CONFIG,
                    "%s, line %d: this is not UTF-8 text. Save the file as UTF-8.", path,
                    line_at(*text, valid));
    if (strncmp(text->data, byte_order_mark, strlen(byte_order_mark)) == 0)
        *text = bytes_of_text(text->data + strlen(byte_order_mark));
    return true;
}

static void add_json_member(Arena *arena, const char *path, const char *name, json_object *value,
                            int rank, Properties *properties, Error *error)
{
    const char *text = value ? json_object_get_string(value) : "";
    const char *shown = arena_copy(arena, name, (size_t)property_shown_length(name));
    if (json_object_is_type(value, json_type_object) || json_object_is_type(value, json_type_array))
        error_add(error, ERROR_CONFIG, "%s: \"%s\" must be a string. Write a list as \"a,b\".",
                  path, shown);
    else if (json_object_is_type(value, json_type_string) &&
             strlen(text) != (size_t)json_object_get_string_len(value))
        error_add(error, ERROR_CONFIG, "%s: \"%s\" holds \\u0000, which no property may.", path,
                  shown);
    else
        properties_add(
            arena, properties,
            (Property){arena_copy_text(arena, name), arena_copy_text(arena, text), rank});
}

/* What Connect's REST API takes or gives: flat, or with the properties under "config". */
static void add_json_object(Arena *arena, const char *path, json_object *object, int rank,
                            Properties *properties, Error *error)
{
    json_object *config = json_object_object_get(object, "config");
    bool is_wrapper = json_object_is_type(config, json_type_object);
    JSON_FOR_EACH(object, member) {
        if (is_wrapper && member.val == config)
            add_json_object(arena, path, config, rank, properties, error);
        else if (!is_wrapper ||
                 (strcmp(member.key, "tasks") != 0 && strcmp(member.key, "type") != 0))
            add_json_member(arena, path, member.key, member.val, rank, properties, error);
    }
}

static bool parse_json(Arena *arena, const char *path, Bytes text, int rank, Properties *properties,
                       Error *error)
{
    /* The newline ends a comment on the last line. */
    text = bytes_of_text(arena_format(arena, "%s\n", text.data));
    json_tokener *tokener = json_tokener_new();
    json_object *root = json_tokener_parse_ex(tokener, text.data, (int)text.length);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);

    const char *problem = status == json_tokener_continue ? "the file ends too soon"
                          : status == json_tokener_error_depth
                              ? arena_format(arena, "it nests deeper than the limit of %d levels",
                                             JSON_TOKENER_DEFAULT_DEPTH)
                          : status != json_tokener_success ? json_tokener_error_desc(status)
                          : !json_object_is_type(root, json_type_object) || end < text.length
                              ? "a config is one object"
                              : NULL;
    if (problem)
        error_set(error, ERROR_CONFIG, "%s, line %d: not valid JSON: %s.", path, line_at(text, end),
                  problem);
    else
        add_json_object(arena, path, root, rank, properties, error);
    json_object_put(root);
    return error->kind == ERROR_NONE;
}

static bool load_file(Arena *arena, const char *path, int rank, Properties *properties,
                      Error *error)
{
    Bytes text;
    if (!read_text(arena, path, &text, error))
        return false;
    /* JSON's parser knows no # comments, so those that head the file become spaces. */
    char *start = (char *)text.data;
    while (*(start += strspn(start, " \t\r\n")) == '#')
        memset(start, ' ', strcspn(start, "\r\n"));
    char first = *start;
    if (first == '`')
        return FAIL(error, ERROR_CONFIG, "%s starts with Markdown's ```. Remove those lines.",
                    path);
    if (first == '{' || first == '[' || first == '/')
        return parse_json(arena, path, text, rank, properties, error);
    return properties_parse(arena, text, path, rank, properties, error);
}

/* `reference` is what stands between ${ and }. */
static const char *resolve(Arena *arena, const char *property, char *reference, Error *error)
{
    char *last_colon = strrchr(reference, ':');
    if (strncmp(reference, "env:", 4) == 0) {
        const char *value = getenv(last_colon + 1);
        if (!value)
            error_add(error, ERROR_CONFIG, "%s: the environment variable %s is not set.", property,
                      last_colon + 1);
        return value;
    }
    if (strncmp(reference, "file:", 5) != 0 || last_colon == reference + 4) {
        error_add(error, ERROR_CONFIG,
                  "%s: only ${env:NAME} and ${file:PATH:KEY} can be filled in.", property);
        return NULL;
    }
    const char *path = reference + 5;
    *last_colon = '\0';
    Properties secrets = {0};
    Error cause = {0};
    Bytes text;
    if (!read_text(arena, path, &text, &cause) ||
        !properties_parse(arena, text, path, 0, &secrets, &cause)) {
        error_add(error, ERROR_CONFIG, "%s: %s", property, cause.message);
        return NULL;
    }
    for (size_t i = secrets.count; i-- > 0;)
        if (strcmp(secrets.items[i].name, last_colon + 1) == 0)
            return secrets.items[i].value;
    error_add(error, ERROR_CONFIG, "%s: %s has no key \"%s\".", property, path, last_colon + 1);
    return NULL;
}

/* What a config's references have come to so far. */
typedef struct Filled {
    size_t count;
    size_t size;
} Filled;

static bool is_within_limits(const Filled *filled)
{
    return filled->count <= REFERENCES_MAX && filled->size <= PROPERTIES_TEXT_MAX;
}

static void fill_in_references(Arena *arena, Property *property, Filled *filled, Error *error)
{
    ByteBuffer value = {.allocator = HEAP};
    const char *rest = property->value;
    const char *name =
        arena_copy(arena, property->name, (size_t)property_shown_length(property->name));
    for (const char *open, *close;
         is_within_limits(filled) && (open = strstr(rest, "${")) && (close = strchr(open, '}'));
         rest = close + 1) {
        Arena scratch = {.allocator = HEAP};
        char *reference = arena_copy(&scratch, open + 2, (size_t)(close - open - 2));
        /* Without a provider it is not a reference: a password, or a group of a pattern. */
        bool has_provider = strchr(reference, ':') != NULL;
        const char *resolved = has_provider ? resolve(&scratch, name, reference, error) : NULL;
        buffer_put(&value, (Bytes){rest, (size_t)((resolved ? open : close + 1) - rest)});
        buffer_put_text(&value, resolved ? resolved : "");
        filled->count += has_provider;
        filled->size += resolved ? strlen(resolved) : 0;
        arena_free(&scratch);
    }
    buffer_put_text(&value, rest);
    property->value = buffer_move_to(&value, arena).data;
}

/* In Connect, a connector that names a converter inherits none of the worker's settings for it. */
static bool is_inherited(const Property *property, const Properties *connector)
{
    static const char *const converters[] = {"key.converter", "value.converter",
                                             "header.converter"};
    for (size_t i = 0; i < COUNT_OF(converters); i++)
        if (text_starts_with_any_case(property->name, converters[i]) &&
            properties_find(connector, converters[i]))
            return false;
    return true;
}

bool config_load(Arena *arena, const char *path, const char *worker_path, Properties *properties,
                 Error *error)
{
    Properties connector = {0};
    Properties worker = {0};
    if (!load_file(arena, path, RANK_CONNECTOR, &connector, error) ||
        (worker_path && !load_file(arena, worker_path, RANK_WORKER, &worker, error)))
        return false;
    if (connector.count + worker.count > PROPERTIES_COUNT_MAX)
        return FAIL(error, ERROR_CONFIG, "A config may have at most %d properties.",
                    PROPERTIES_COUNT_MAX);
    if (is_polling_config(&connector))
        return refuse_polling_config(arena, &connector, error);
    for (size_t i = 0; i < worker.count; i++)
        if (is_inherited(&worker.items[i], &connector))
            properties_add(arena, properties, worker.items[i]);
    for (size_t i = 0; i < connector.count; i++)
        properties_add(arena, properties, connector.items[i]);

    /* One that is overridden need not resolve. */
    Filled filled = {0};
    for (Property *property = properties->items; property < properties->items + properties->count;
         property++)
        if (properties_find(properties, property->name) == property->value)
            fill_in_references(arena, property, &filled, error);
    return is_within_limits(&filled) ||
           FAIL(error, ERROR_CONFIG,
                "A config may have at most %d references, which may fill in %d bytes.",
                REFERENCES_MAX, PROPERTIES_TEXT_MAX);
}
