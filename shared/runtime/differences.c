#include "runtime/differences.h"

#include "runtime/json.h"
#include "runtime/system.h"

enum { SUBJECTS_SHOWN_MAX = 20 };

typedef struct Difference {
    bool applies;
    Finding finding; /* the subjects that show it */
    const char *effect;
    const char *as_debezium; /* the setting, or NULL */
} Difference;

/* Partitions that are sent under their root have the same findings. */
static void put_difference(const Difference *difference, const Survey *survey, ByteBuffer *report)
{
    json_object *subjects = json_object_new_object();
    for (size_t i = 0; difference->applies && i < survey->count; i++)
        if (*survey->findings[i] == (char)difference->finding)
            json_object_object_add(subjects, survey->findings[i] + 1, NULL);
    int count = json_object_object_length(subjects);
    if (count > 0)
        buffer_format(report, "- %s\n", difference->effect);
    int shown = 0;
    JSON_FOR_EACH(difference->finding == FINDING_TABLE ? NULL : subjects, subject)
        if (shown++ < SUBJECTS_SHOWN_MAX)
            buffer_format(report, "    %s\n", subject.key);
    if (shown > SUBJECTS_SHOWN_MAX)
        buffer_format(report, "    and %d more\n", shown - SUBJECTS_SHOWN_MAX);
    if (count > 0 && difference->as_debezium)
        buffer_format(report, "  As in Debezium: %s\n", difference->as_debezium);
    json_object_put(subjects);
}

/* Whether a transform of that class lacks the option. */
static bool has_transform(const Options *options, const char *class, const char *option)
{
    const Properties *all = &options->shaping;
    bool found = false;
    Arena arena = {.allocator = HEAP};
    for (const Property *type = all->items; type < all->items + all->count && !found; type++) {
        const char *dot = strrchr(type->name, '.');
        found = text_starts_with_any_case(type->name, "transforms.") && strcmp(dot, ".type") == 0 &&
                strcasestr(type->value, class) &&
                !properties_find(all, arena_format(&arena, "%.*s.%s", (int)(dot - type->name),
                                                   type->name, option));
    }
    arena_free(&arena);
    return found;
}

void differences_of_defaults(const Options *options, const Survey *survey, ByteBuffer *report)
{
#define BY_DEFAULT(member) \
    (options->defaults == DEFAULTS_ROWCAST && !options_is_given(options, &options->member))
    bool is_own = options->defaults == DEFAULTS_ROWCAST;
    const Difference differences[] = {
        {true, FINDING_MISFIT, "The run stops at the first change of these tables:", NULL},
        {is_own && !options->value.null_handling_is_stated, FINDING_NULL_DEFAULT,
         "A NULL stays null, where Debezium sent the column's default:",
         options->value.encoding == ENCODING_AVRO
             ? "value.converter.ignore.default.for.nullables=false"
             : "value.converter.replace.null.with.default=true"},
        {is_own && options->value.null_handling_is_stated &&
             has_transform(options, "", "replace.null.with.default"),
         FINDING_NULL_DEFAULT,
         "A transform keeps a NULL, where Kafka Connect's may put the column's default:",
         "defaults=debezium"},
        {BY_DEFAULT(include_unknown_types), FINDING_UNKNOWN_TYPE,
         "Columns that Debezium left out are sent, so their topics get a new schema:",
         "include.unknown.datatypes=false"},
        {BY_DEFAULT(converting_failure_mode), FINDING_LOSSY_VALUE,
         "A value that Debezium falsified stops the run, such as NaN, an array of several "
         "dimensions or an unsigned number from 2^63:",
         "event.converting.failure.handling.mode=warn"},
        {BY_DEFAULT(adjust_years), FINDING_EARLY_YEAR,
         "A year below 100 stays, where Debezium moved it to 1970 to 2069:",
         "enable.time.adjuster=true"},
        {BY_DEFAULT(field_name_mode), FINDING_FIELD_NAME,
         "What Avro forbids in the names of these fields is escaped:",
         "field.name.adjustment.mode=none"},
        {BY_DEFAULT(schema_name_mode), FINDING_SCHEMA_NAME,
         "What Avro forbids in the names of these tables' schemas is escaped:",
         "schema.name.adjustment.mode=none"},
        {BY_DEFAULT(skipped_operations) && BY_DEFAULT(truncate_handling), FINDING_TABLE,
         "A TRUNCATE is sent, as a record with op \"t\" and no key.", "skipped.operations=t"},
        {BY_DEFAULT(include_rewritten_rows) && options->include_rewritten_rows, FINDING_TABLE,
         "DDL that rewrites a table sends its new rows, with op \"r\".",
         "include.rewritten.rows=false"},
        {BY_DEFAULT(extended_headers), FINDING_TABLE,
         "Records lack the __debezium.context headers of recent releases of Debezium.",
         "extended.headers.enabled=true"},
        {is_own && has_transform(options, "TimestampConverter", "unix.precision"), FINDING_TABLE,
         "TimestampConverter reads a time in the field's own unit, not always as milliseconds.",
         "defaults=debezium"},
        {BY_DEFAULT(converting_failure_mode) && has_transform(options, "Cast$", ""), FINDING_TABLE,
         "A number that is too large for its Cast stops the run.",
         "event.converting.failure.handling.mode=warn"},
    };
#undef BY_DEFAULT
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        put_difference(&differences[i], survey, report);
}
