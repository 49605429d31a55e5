#include "runtime/capture_options.h"

#include "core/option_table.h"
#include "core/settings.h"
#include "runtime/steward.h"
#include "runtime/system.h"

#include <strings.h>

typedef struct Comparison {
    const Options *own;
    Options captured;
    OptionScope scope;
    Error report;
} Comparison;

/* These are compared by their outcome, since a format has several spellings. */
static bool is_compared_apart(const char *name)
{
    static const char *const names[] = {"format",
                                        "schemas.enable",
                                        "key.converter",
                                        "key.converter.schemas.enable",
                                        "value.converter",
                                        "value.converter.schemas.enable",
                                        "key.converter.bytes",
                                        "value.converter.bytes",
                                        "publication.name",
                                        "publication.autocreate.mode"};
    return words_have((Words){(const char **)names, COUNT_OF(names)}, name);
}

/* NULL for a property of a transform, a converter or a mask. */
static const OptionSpec *spec_of(const Comparison *comparison, const char *name)
{
    for (const OptionSpec *spec = OPTION_SPECS; spec < OPTION_SPECS + OPTION_SPEC_COUNT; spec++)
        if (strcmp(spec->name, name) == 0 && option_applies(spec->flags, comparison->scope))
            return spec;
    return NULL;
}

static bool agree_on(const Comparison *comparison, const char *name, const char *own,
                     const char *captured)
{
    const OptionSpec *spec = spec_of(comparison, name);
    size_t size = !spec                                                            ? 0
                  : spec->kind == OPTION_BOOLEAN                                   ? sizeof(bool)
                  : spec->kind == OPTION_CHOICE || spec->kind == OPTION_CHOICE_SET ? sizeof(int)
                  : spec->kind == OPTION_INTEGER                                   ? sizeof(int64_t)
                                                                                   : 0;
    if (size > 0)
        return memcmp((const char *)comparison->own + spec->offset,
                      (const char *)&comparison->captured + spec->offset, size) == 0;
    const char *otherwise = spec && spec->default_value ? spec->default_value : "";
    return strcmp(own ? own : otherwise, captured ? captured : otherwise) == 0;
}

static void note(Comparison *comparison, const char *name, const char *own, const char *captured)
{
    error_add(&comparison->report, ERROR_CONFIG, "  %s: %s in the config, %s in the frames", name,
              own ? own : "not set", captured ? captured : "not set");
}

static void compare_properties(Comparison *comparison)
{
    const Properties *own = &comparison->own->shaping;
    const Properties *captured = &comparison->captured.shaping;
    for (size_t i = 0; i < own->count + captured->count; i++) {
        const char *name =
            i < own->count ? own->items[i].name : captured->items[i - own->count].name;
        const char *own_value = properties_find(own, name);
        const char *captured_value = properties_find(captured, name);
        if ((i < own->count || !own_value) && !is_compared_apart(name) &&
            !agree_on(comparison, name, own_value, captured_value))
            note(comparison, name, own_value, captured_value);
    }
}

static const char *name_format(const ConverterOptions *converter, BytesHandling bytes)
{
    return bytes != BYTES_ENCODED                   ? "bare bytes"
           : converter->encoding == ENCODING_AVRO   ? "AvroConverter"
           : converter->encoding == ENCODING_STRING ? "StringConverter"
           : converter->schemas_enable              ? "JsonConverter with schemas.enable=true"
                                                    : "JsonConverter with schemas.enable=false";
}

static void compare_formats(Comparison *comparison)
{
    const Options *own = comparison->own;
    const Options *captured = &comparison->captured;
    const char *const formats[][3] = {
        {"key.converter", name_format(&own->key, own->key_bytes),
         name_format(&captured->key, captured->key_bytes)},
        {"value.converter", name_format(&own->value, own->value_bytes),
         name_format(&captured->value, captured->value_bytes)},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i][1], formats[i][2]) != 0)
            note(comparison, formats[i][0], formats[i][1], formats[i][2]);
}

/* Only the server knows whether a publication hides anything. */
static bool compare_publications(Comparison *comparison, const Steward *steward, Error *error)
{
    const Options *own = comparison->own;
    const DatabaseOptions *database = &own->database;
    const char *captured = comparison->captured.database.publication_mode == PUBLICATION_FILTERED
                               ? NULL
                               : properties_find(&comparison->captured.shaping, "publication.name");
    const char *wanted =
        database->publication_mode == PUBLICATION_FILTERED ? NULL : database->publication_name;
    bool differs = captured ? !wanted || strcmp(wanted, captured) != 0 : wanted != NULL;
    if (differs && !captured && database->publication_mode == PUBLICATION_ALL_TABLES &&
        !steward->follows_publication(own, &differs, error)) {
        error_add(
            error, error->kind,
            "The frames were made without the publication, and only the server can tell whether "
            "that hides anything. If it does not, set publication.autocreate.mode=filtered.");
        return false;
    }
    if (differs)
        note(comparison, "publication.name", wanted, captured);
    return true;
}

bool capture_options_check(const Options *options, const SourceKind *kind, Pairs greeted,
                           const char *origin, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Properties properties = {0};
    for (Bytes name, value; pairs_take(&greeted, &name, &value);)
        properties_add(&arena, &properties,
                       (Property){arena_copy(&arena, name.data, name.length),
                                  arena_copy(&arena, value.data, value.length), 0});
    /* What a program requires beyond the output's shape is never in a greeting. */
    const Property stand_ins[] = {{"database.hostname", "-", -1},
                                  {"database.user", "-", -1},
                                  {"database.dbname", "-", -1},
                                  {"topic.prefix", "rowcast", -1}};
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        properties_add(&arena, &properties, stand_ins[i]);

    Comparison comparison = {options, .scope = kind->scope};
    options_parse(&arena, &properties, kind->scope, &comparison.captured, &comparison.report);
    compare_properties(&comparison);
    compare_formats(&comparison);
    bool is_same =
        (comparison.report.kind != ERROR_NONE || !kind->steward->follows_publication ||
         compare_publications(&comparison, kind->steward, error)) &&
        (comparison.report.kind == ERROR_NONE ||
         FAIL(
             error, ERROR_CONFIG,
             "%s was captured with other options than the config's, so it may hold what the config "
             "hides. Capture with the config's, or load with the frames' own:\n%.3500s",
             origin, comparison.report.message));
    arena_free(&arena);
    return is_same;
}
