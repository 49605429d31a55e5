#include "core/options.h"

#include "core/digits.h"
#include "core/names.h"
#include "core/option_table.h"
#include "core/utf8.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

typedef struct Parser {
    Arena *arena;
    OptionScope scope;
    Options *options;
    const char **spellings; /* for each declared option, the name that the user gave it */
    Error *error;
} Parser;

#define MISTAKE(parser, ...) error_add((parser)->error, ERROR_CONFIG, __VA_ARGS__)

/* An exact name wins over a prefix, and a longer prefix over a shorter one. */
static const OptionSpec *find_spec(OptionScope scope, const char *name)
{
    const OptionSpec *best = NULL;
    for (const OptionSpec *spec = OPTION_SPECS; spec < OPTION_SPECS + OPTION_SPEC_COUNT; spec++) {
        if (tolower((unsigned char)*name) != *spec->name || spec->kind == OPTION_HEADING ||
            !option_applies(spec->flags, scope))
            continue;
        size_t stem = strcspn(spec->name, "*");
        if (strncasecmp(name, spec->name, stem) != 0)
            continue;
        if (spec->name[stem] == '\0' && name[stem] == '\0')
            return spec;
        if (spec->name[stem] == '*' && (!best || stem >= strlen(best->name)))
            best = spec;
    }
    return best;
}

static void refuse_unknown(Parser *parser, const char *name)
{
    if (error_is_full(parser->error))
        return;
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < OPTION_SPEC_COUNT; i++) {
        size_t distance = text_edit_distance(OPTION_SPECS[i].name, name);
        if (OPTION_SPECS[i].kind != OPTION_HEADING &&
            option_applies(OPTION_SPECS[i].flags, parser->scope) && distance < least) {
            least = distance;
            nearest = OPTION_SPECS[i].name;
        }
    }
    property_refuse_unknown(parser->error, name, nearest);
}

/* The index of `value` among the spec's choices, or -1. A class may go without its package. */
static int find_choice(const OptionSpec *spec, const char *value, Bytes *spelling)
{
    size_t length = strlen(value);
    const char *choice = spec->choices;
    for (int index = 0; choice && *choice; index++) {
        *spelling = (Bytes){choice, strcspn(choice, "|")};
        const char *end = choice + spelling->length;
        if (length <= spelling->length && strncasecmp(end - length, value, length) == 0 &&
            (length == spelling->length || *(end - length - 1) == '.'))
            return index;
        choice = *end ? end + 1 : end;
    }
    return -1;
}

/* For classes that are often asked for, what to do instead. */
static const char *advice_for(const char *value)
{
    if (strcasestr(value, "PostProcessor"))
        return ". Rowcast cannot run other Java classes.";
    if (text_starts_with_any_case(value, "io.apicurio."))
        return ". Apicurio's registry works with Confluent's AvroConverter: give its "
               "/apis/ccompat/v7 "
               "URL as schema.registry.url.";
    return "";
}

static bool refuse_choice(Parser *parser, const OptionSpec *spec, const char *value)
{
    char *choices = arena_copy_text(parser->arena, spec->choices);
    for (char *bar = choices; (bar = strchr(bar, '|'));)
        *bar = ' ';
    MISTAKE(parser, "%s: \"%s\" is not one of: %s%s", spec->name, value, choices,
            spec->kind == OPTION_CHOICE_SET ? " none" : advice_for(value));
    return false;
}

static bool store_choice(Parser *parser, const OptionSpec *spec, const char *value, void *member)
{
    Bytes spelling;
    int index = find_choice(spec, value, &spelling);
    if (index < 0)
        return refuse_choice(parser, spec, value);
    if (spec->kind == OPTION_BOOLEAN)
        *(bool *)member = index != 0;
    else if (spec->kind == OPTION_WORD)
        *(const char **)member = arena_copy(parser->arena, spelling.data, spelling.length);
    else
        memcpy(member, &index, sizeof index);
    return true;
}

static bool store_choice_set(Parser *parser, const OptionSpec *spec, const char *value,
                             unsigned *bits)
{
    size_t count;
    const char **items = text_split_list(parser->arena, value, &count);
    *bits = 0;
    for (size_t i = 0; i < count; i++) {
        Bytes spelling;
        int index = find_choice(spec, items[i], &spelling);
        if (index >= 0)
            *bits |= 1U << index;
        else if (count > 1 || strcasecmp(items[i], "none") != 0)
            return refuse_choice(parser, spec, items[i]);
    }
    return true;
}

static bool store_integer(Parser *parser, const OptionSpec *spec, const char *value,
                          int64_t *member)
{
    char *end;
    errno = 0;
    *member = strtoll(value, &end, 10);
    if (errno == 0 && *end == '\0' && *member >= spec->least && *member <= spec->most)
        return true;
    MISTAKE(parser, "%s: \"%s\" is not a whole number from %" PRId64 " to %" PRId64 ".", spec->name,
            value, spec->least, spec->most);
    return false;
}

/* For text that a plan repeats for each column or each kind of record. */
static bool check_repeated_text(Parser *parser, const char *property, const char *value)
{
    enum { REPEATED_TEXT_MAX = 1024 };
    if (!value || strlen(value) <= REPEATED_TEXT_MAX)
        return true;
    MISTAKE(parser, "%s may have at most %d bytes.", property, REPEATED_TEXT_MAX);
    return false;
}

static bool store_topic_part(Parser *parser, const char *property, const char *value,
                             const char **member)
{
    if (!check_repeated_text(parser, property, value))
        return false;
    if (value[strspn(value, TOPIC_CHARACTERS)] == '\0') {
        *member = value;
        return true;
    }
    MISTAKE(parser,
            "%s: \"%s\" may hold only ASCII letters, digits, dots, hyphens and underscores.",
            property, value);
    return false;
}

static bool store(Parser *parser, const OptionSpec *spec, const char *value)
{
    void *member = (char *)parser->options + spec->offset;
    switch (spec->kind) {
    case OPTION_BOOLEAN:
    case OPTION_CHOICE:
    case OPTION_WORD:
        return store_choice(parser, spec, value, member);
    case OPTION_CHOICE_SET:
        return store_choice_set(parser, spec, value, member);
    case OPTION_INTEGER:
        return store_integer(parser, spec, value, member);
    case OPTION_PATTERN:
        pattern_compile(parser->arena, spec->name, value, member, parser->error);
        return true;
    case OPTION_TOPIC:
        return store_topic_part(parser, spec->name, value, member);
    case OPTION_PATTERNS:
        patterns_compile(parser->arena, spec->name, value, true, member, parser->error);
        return true;
    default:
        *(const char **)member = value;
        return true;
    }
}

/* Brings the name and value up to date, and doubles the rank to make room for overrides. */
static Property modernize(const Parser *parser, Property property)
{
    Arena *arena = parser->arena;
    static const char override_prefix[] = "producer.override.";
    property.name = text_trimmed(arena, bytes_of_text(property.name));
    property.rank *= 2;
    if (text_starts_with_any_case(property.name, override_prefix)) {
        property.name = arena_format(arena, "producer.%s", property.name + strlen(override_prefix));
        property.rank++;
    }
    if (text_starts_with_any_case(property.name, "driver."))
        property.name = arena_format(arena, "database%s", strchr(property.name, '.'));
    const char *trimmed = text_trimmed(arena, bytes_of_text(property.value));
    for (const OptionAlias *alias = OPTION_ALIASES; alias < OPTION_ALIASES + OPTION_ALIAS_COUNT;
         alias++) {
        if (option_applies(alias->flags, parser->scope) &&
            strcasecmp(alias->name, property.name) == 0 &&
            (!alias->value || strcasecmp(alias->value, trimmed) == 0))
            return (Property){alias->current_name, alias->value ? alias->current_value : trimmed,
                              property.rank};
    }
    const OptionSpec *spec = find_spec(parser->scope, property.name);
    if (!spec || spec->kind != OPTION_SECRET)
        property.value = trimmed;
    return property;
}

static void choose(Parser *parser, const OptionSpec *spec, Property property, const char *spelling)
{
    size_t index = (size_t)(spec - OPTION_SPECS);
    const Property *rival = parser->options->given[index];
    if (rival && rival->rank > property.rank)
        return;
    /* A file may repeat a name, and the last wins as in Java. Two names for one thing are a doubt.
     */
    if (rival && rival->rank == property.rank && strcmp(rival->value, property.value) != 0 &&
        (parser->scope == SCOPE_PLUGIN || strcmp(parser->spellings[index], spelling) != 0))
        MISTAKE(parser,
                "%s is given twice with different values, as \"%s\" and \"%s\". Remove one.",
                spec->name, parser->spellings[index], spelling);
    Property *chosen = ARENA_NEW(parser->arena, Property, 1);
    *chosen = property;
    parser->options->given[index] = chosen;
    parser->spellings[index] = spelling;
}

static void note_ignored(Parser *parser, const char *name, const char *reason)
{
    if (!properties_find(&parser->options->ignored, name))
        properties_add(parser->arena, &parser->options->ignored, (Property){name, reason, 0});
}

static void sort_property(Parser *parser, const Property *written, const Properties *all)
{
    Property property = modernize(parser, *written);
    const OptionSpec *spec = find_spec(parser->scope, property.name);
    Bytes spelling;
    if (!spec) {
        refuse_unknown(parser, property.name);
    } else if (spec->kind == OPTION_REFUSED) {
        bool overridden = properties_find(all, written->name) != written->value;
        if (!overridden && *property.value && find_choice(spec, property.value, &spelling) < 0)
            MISTAKE(parser, "%s: %s.", property.name, spec->help);
    } else if (parser->scope == SCOPE_PLUGIN && !(spec->flags & OPTION_SHAPES)) {
        MISTAKE(parser,
                "%s does not shape the output, so the plugin does not take it. Remove the option.",
                property.name);
    } else if (spec->kind == OPTION_IGNORED) {
        note_ignored(parser, property.name, spec->help);
    } else if (spec->kind == OPTION_FAMILY) {

        properties_add(parser->arena, (Properties *)((char *)parser->options + spec->offset),
                       property);
    } else {
        choose(parser, spec, property, written->name);
    }
}

/* `defaults` is declared before any option whose default depends on it. */
static void store_all(Parser *parser)
{
    Options *options = parser->options;
    for (size_t i = 0; i < OPTION_SPEC_COUNT; i++) {
        const OptionSpec *spec = &OPTION_SPECS[i];
        if (!option_applies(spec->flags, parser->scope))
            continue;
        if (options->given[i] && *options->given[i]->value == '\0')
            options->given[i] = NULL;
        const Property *given = options->given[i];
        if (given && (spec->flags & OPTION_SHAPES))
            properties_add(parser->arena, &options->shaping,
                           (Property){spec->name, given->value, 0});
        if (given && store(parser, spec, given->value))
            continue;
        if (!given && (spec->flags & OPTION_REQUIRED) && parser->scope != SCOPE_PLUGIN)
            MISTAKE(parser, "%s is required.", spec->name);
        if (spec->debezium_default && options->defaults == DEFAULTS_DEBEZIUM)
            store(parser, spec, spec->debezium_default);
        else if (spec->default_value)
            store(parser, spec, spec->default_value);
    }
}

bool options_is_given(const Options *options, const void *member)
{
    size_t offset = (size_t)((const char *)member - (const char *)options);
    for (size_t i = 0; i < OPTION_SPEC_COUNT; i++)
        if (options->given[i] && OPTION_SPECS[i].offset == offset)
            return true;
    return false;
}

static void derive_converter(const Options *options, ConverterOptions *converter)
{
    bool has_format = options_is_given(options, &options->format);
    converter->encoding_is_stated =
        has_format || converter->registry.urls || options_is_given(options, &converter->encoding);
    if (has_format)
        converter->encoding = options->format;
    if (!options_is_given(options, &converter->schemas_enable))
        converter->schemas_enable = options_is_given(options, &options->schemas_enable)
                                        ? options->schemas_enable
                                        : !has_format;

    bool avro = converter->encoding == ENCODING_AVRO;
    converter->null_becomes_default =
        avro ? !converter->ignore_default_for_nullables : converter->replace_null_with_default;
    converter->null_handling_is_stated =
        converter->encoding == ENCODING_STRING ||
        options_is_given(options, avro ? &converter->ignore_default_for_nullables
                                       : &converter->replace_null_with_default);
}

static void note_overruled_ids(Parser *parser, const RegistryOptions *registry, const char *side)
{
    const char *winner =
        registry->registers ? "auto.register.schemas is true" : "use.schema.id is set";
    if (registry->schema_id >= 0 && registry->registers)
        note_ignored(parser, arena_format(parser->arena, "%s.converter.use.schema.id", side),
                     winner);
    if (registry->uses_latest && (registry->registers || registry->schema_id >= 0))
        note_ignored(parser, arena_format(parser->arena, "%s.converter.use.latest.version", side),
                     winner);
}

static bool scrubs(const ConverterOptions *converter)
{
    return converter->encoding == ENCODING_AVRO && converter->schema_style.scrubs_names;
}

/* Consumers know the scrubbed names, so scrubbing takes the place of a default `auto`. */
static void derive_name_mode(Options *options, NameMode *mode)
{
    if (*mode != NAMES_AUTO || options_is_given(options, mode) ||
        !(scrubs(&options->key) || scrubs(&options->value)))
        return;
    *mode = NAMES_NONE;
    options->key.schema_style.scrubs_names = options->value.schema_style.scrubs_names = true;
}

static void derive_converters(Parser *parser)
{
    Options *options = parser->options;
    derive_converter(options, &options->key);
    derive_converter(options, &options->value);
    if ((options->key_bytes == BYTES_ONLY || options->value_bytes == BYTES_ONLY) &&
        options->transforms.count == 0)
        MISTAKE(parser, "Bare bytes need a transform that picks one field, such as ExtractField.");
    if (options_is_given(options, &options->format))
        options->key_bytes = options->value_bytes = BYTES_ENCODED;
    note_overruled_ids(parser, &options->key.registry, "key");
    note_overruled_ids(parser, &options->value.registry, "value");
    derive_name_mode(options, &options->schema_name_mode);
    derive_name_mode(options, &options->field_name_mode);
}

static void derive_placeholder(Parser *parser)
{
    Options *options = parser->options;
    check_repeated_text(parser, "unavailable.value.placeholder", options->placeholder_text);
    options->placeholder = bytes_of_text(options->placeholder_text);
    if (strncmp(options->placeholder_text, "hex:", 4) == 0 &&
        !bytes_from_hex(parser->arena, options->placeholder_text + 4, &options->placeholder))
        MISTAKE(parser,
                "unavailable.value.placeholder: \"hex:\" must be followed by pairs of hex digits.");
}

static void check_lists(Parser *parser, const PatternList *include, const PatternList *exclude)
{
    if (include->count > 0 && exclude->count > 0)
        MISTAKE(parser, "%s and %s cannot both be set. Remove one.", include->property,
                exclude->property);
}

static void check_replacement(Parser *parser, const PatternList *regex, const char *replacement)
{
    if (replacement)
        pattern_check_replacement(parser->arena, regex, replacement, parser->error);
    else if (regex->count > 0)
        MISTAKE(parser, "%s needs its replacement too.", regex->property);
}

static const char *name_transaction_topic(Parser *parser, const TopicOptions *topics)
{
    static const char variable[] = "${database.server.name}";
    const char *prefix = parser->options->topic_prefix ? parser->options->topic_prefix : "";
    const char *name = topics->transaction_name;
    if (!name)
        return arena_format(parser->arena, "%s%s%s", prefix, topics->delimiter,
                            topics->transaction);
    const char *at = strstr(name, variable);
    name = at ? arena_format(parser->arena, "%.*s%s%s", (int)(at - name), name, prefix,
                             at + strlen(variable))
              : name;
    store_topic_part(parser, "transaction.topic", name, &name);
    return name;
}

static void derive_topics(Parser *parser, TopicOptions *topics)
{
    topics->transaction_name = name_transaction_topic(parser, topics);
    bool by_regex = topics->naming == TOPICS_REGEX || topics->naming == TOPICS_REGEX_WITHOUT_SCHEMA;
    if (by_regex != options_is_given(parser->options, &topics->regex))
        MISTAKE(parser, "topic.regex and a topic.naming.strategy with Regex in its name need each "
                        "other. Set both, or neither.");
    topics->adds_key_field = topics->adds_key_field && by_regex;
    check_repeated_text(parser, "topic.replacement", topics->replacement);
    check_repeated_text(parser, "topic.key.field.name", topics->key_field);
    check_repeated_text(parser, "topic.key.field.replacement", topics->key_replacement);
    check_replacement(parser, &topics->regex, topics->replacement);
    check_replacement(parser, &topics->key_regex, topics->key_replacement);
}

static void derive_dead_letters(Parser *parser)
{
    Options *options = parser->options;
    if (options->tolerance == TOLERANCE_ALL && !options->dead_letter_topic)
        note_ignored(parser, "errors.tolerance",
                     "without errors.deadletterqueue.topic.name a change would be lost");
    if (options->tolerance == TOLERANCE_NONE && options->dead_letter_topic) {
        note_ignored(parser, "errors.deadletterqueue.topic.name", "errors.tolerance is not all");
        options->dead_letter_topic = NULL;
    }
}

static void derive_records(Parser *parser)
{
    Options *options = parser->options;
    unsigned truncates = 1U << OPERATION_TRUNCATE;
    if (options_is_given(options, &options->truncate_handling))
        options->skipped_operations =
            (options->skipped_operations & ~truncates) |
            (options->truncate_handling == TRUNCATES_SKIPPED ? truncates : 0);
    if (options->heartbeat_query && options->heartbeat_interval_ms == 0)
        note_ignored(parser, "heartbeat.action.query", "heartbeat.interval.ms is 0");
    if (options->database.initial_statements &&
        !(options->heartbeat_query && options->heartbeat_interval_ms > 0))
        note_ignored(parser, "database.initial.statements",
                     "they run only before a heartbeat's query");
}

static void derive_snapshot(Parser *parser, SnapshotOptions *snapshot)
{
    if (snapshot->mode != SNAPSHOT_CONFIGURATION_BASED) {
        snapshot->reads_rows =
            snapshot->mode != SNAPSHOT_NO_DATA && snapshot->mode != SNAPSHOT_NEVER;
        snapshot->streams = snapshot->mode != SNAPSHOT_INITIAL_ONLY;
        snapshot->heals_gaps = snapshot->mode == SNAPSHOT_WHEN_NEEDED;
    }
    if (!snapshot->reads_rows && !snapshot->streams)
        MISTAKE(parser, "snapshot.mode=configuration_based would send nothing. Set "
                        "snapshot.mode.configuration.based.snapshot.data or .start.stream.");
    size_t count;
    const char **tables = text_split_list(
        parser->arena, snapshot->overridden_tables ? snapshot->overridden_tables : "", &count);
    Properties statements = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name =
            arena_format(parser->arena, "snapshot.select.statement.overrides.%s", tables[i]);
        const char *statement = properties_find(&snapshot->statements, name);
        if (statement && *statement)
            properties_add(parser->arena, &statements, (Property){tables[i], statement, 0});
        else
            MISTAKE(parser, "snapshot.select.statement.overrides lists %s, so %s is required.",
                    tables[i], name);
    }
    for (const Property *given = snapshot->statements.items;
         given < snapshot->statements.items + snapshot->statements.count; given++)
        if (!properties_find(&statements,
                             given->name + strlen("snapshot.select.statement.overrides.")))
            note_ignored(parser, given->name,
                         "snapshot.select.statement.overrides does not list the table");
    snapshot->statements = statements;
}

static void derive_rules(Parser *parser)
{
    Options *options = parser->options;
    options->masks = rules_parse_masks(parser->arena, &options->mask_properties, &options->shaping,
                                       parser->error);
    options->keys = rules_parse_keys(parser->arena, options->keys_text, parser->error);
    options->database.identities =
        rules_parse_identities(parser->arena, options->database.identities_text, parser->error);
}

Properties options_shaping_without(Arena *arena, const Options *options, const char *name)
{
    Properties rest = {0};
    for (size_t i = 0; i < options->shaping.count; i++)
        if (strcmp(options->shaping.items[i].name, name) != 0)
            properties_add(arena, &rest, options->shaping.items[i]);
    return rest;
}

static bool check_input(Parser *parser, const Properties *properties)
{
    size_t size = 0;
    for (size_t i = 0; i < properties->count; i++) {
        Bytes name = bytes_of_text(properties->items[i].name);
        Bytes value = bytes_of_text(properties->items[i].value);
        size += name.length + value.length;
        if (!utf8_is_valid(name) || !utf8_is_valid(value)) {
            MISTAKE(parser, "The property %.*s is not in UTF-8. Save or type it as UTF-8.",
                    property_shown_length(name.data), name.data);
            return false;
        }
    }
    if (properties->count <= PROPERTIES_COUNT_MAX && size <= PROPERTIES_TEXT_MAX)
        return true;
    MISTAKE(parser, "A config may have at most %d properties and %d bytes.", PROPERTIES_COUNT_MAX,
            PROPERTIES_TEXT_MAX);
    return false;
}

void options_parse(Arena *arena, const Properties *properties, OptionScope scope, Options *options,
                   Error *error)
{
    *options = (Options){.given = ARENA_NEW(arena, const Property *, OPTION_SPEC_COUNT)};
    Parser parser = {arena, scope, options, ARENA_NEW(arena, const char *, OPTION_SPEC_COUNT),
                     error};
    Properties rest = {0};
    if (check_input(&parser, properties))
        rest = type_converters_parse(arena, properties,
                                     scope == SCOPE_MYSQL ? &options->converters : NULL,
                                     &options->shaping, error);
    rest = transform_options_parse(arena, &rest, options, error);
    rest = post_processor_rename(arena, &rest, error);
    rest = bare_bytes_respell(arena, &rest);
    for (size_t i = 0; i < rest.count; i++)
        sort_property(&parser, &rest.items[i], &rest);
    store_all(&parser);

    if (!options->name)
        options->name = options->topic_prefix;
    derive_converters(&parser);
    derive_placeholder(&parser);
    check_lists(&parser, &options->schema_include, &options->schema_exclude);
    check_lists(&parser, &options->table_include, &options->table_exclude);
    check_lists(&parser, &options->column_include, &options->column_exclude);
    check_lists(&parser, &options->message_include, &options->message_exclude);
    derive_topics(&parser, &options->topics);
    derive_dead_letters(&parser);
    derive_records(&parser);
    derive_snapshot(&parser, &options->snapshot);
    signal_options_derive(arena, &options->signals, options->topic_prefix);
    if (options->notifications.channels & 1U << NOTIFY_BY_SINK && !options->notifications.topic)
        MISTAKE(
            &parser,
            "notification.enabled.channels has sink, so notification.sink.topic.name is required.");
    derive_rules(&parser);
    security_options_derive(arena, options, error);
}
