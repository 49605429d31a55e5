#include "core/names.h"

#include "core/utf8.h"

enum { TOPIC_LENGTH_MAX = 249 };

static bool is_one_of(const char *characters, uint16_t unit)
{
    return unit < 0x80 && strchr(characters, unit);
}

bool uses_avro(const Options *options)
{
    return options->key.encoding == ENCODING_AVRO || options->value.encoding == ENCODING_AVRO;
}

static void put_adjusted(ByteBuffer *out, NameMode mode, uint16_t unit, bool leading)
{
    bool leading_digit = leading && unit >= '0' && unit <= '9';
    bool allowed = is_one_of(AVRO_NAME_CHARACTERS, unit) && !leading_digit;
    if (allowed && !(mode == NAMES_AVRO_UNICODE && unit == '_'))
        buffer_put_byte(out, (char)unit);
    else if (mode != NAMES_AVRO)
        buffer_format(out, mode == NAMES_AVRO_UNICODE && unit > 0xff ? "_u%x" : "_u%04x", unit);
    else if (leading_digit)
        buffer_format(out, "_%c", unit);
    else
        buffer_put_byte(out, '_');
}

static const char *joined(Arena *arena, const Options *options, const Table *table)
{
    const char *delimiter = options->topics.delimiter;
    bool has_schema = options->topics.naming < TOPICS_PLAIN_WITHOUT_SCHEMA;
    return arena_format(arena, "%s%s%s%s%s", options->topic_prefix, delimiter,
                        has_schema ? table->schema : "", has_schema ? delimiter : "", table->name);
}

static const char *as_topic(Arena *arena, const char *name, bool escapes)
{
    ByteBuffer topic = {.allocator = arena->allocator};
    for (Bytes rest = bytes_of_text(name); rest.length > 0;) {
        uint16_t units[2];
        int count = utf8_take_units(&rest, units);
        for (int i = 0; i < count; i++) {
            if (is_one_of(".-", units[i]))
                buffer_put_byte(&topic, (char)units[i]);
            else
                put_adjusted(&topic, escapes ? NAMES_AVRO_UNICODE : NAMES_AVRO, units[i], false);
        }
    }
    topic.length = topic.length < TOPIC_LENGTH_MAX ? topic.length : TOPIC_LENGTH_MAX;
    return buffer_move_to(&topic, arena).data;
}

const char *names_topic(Arena *arena, const Options *options, const Table *table, Error *error)
{
    const TopicOptions *topics = &options->topics;
    const char *topic = as_topic(arena, joined(arena, options, table),
                                 topics->naming == TOPICS_UNICODE ||
                                     topics->naming == TOPICS_UNICODE_WITHOUT_SCHEMA);
    if (topics->regex.count == 0)
        return topic;
    const char *renamed = pattern_replace(arena, &topics->regex, topic, topics->replacement, error);
    return !renamed ? NULL : *renamed ? as_topic(arena, renamed, false) : topic;
}

const char *names_origin(Arena *arena, const Options *options, const Table *table, Error *error)
{
    const TopicOptions *topics = &options->topics;
    const char *origin = joined(arena, options, table);
    return topics->key_regex.count == 0
               ? origin
               : pattern_replace(arena, &topics->key_regex, origin, topics->key_replacement, error);
}

bool names_is_topic(const char *name)
{
    size_t length = strspn(name, TOPIC_CHARACTERS);
    return !name[length] && length > 0 && length <= TOPIC_LENGTH_MAX && strcmp(name, ".") != 0 &&
           strcmp(name, "..") != 0;
}

const char *names_adjust(Arena *arena, const Options *options, NameMode mode, const char *name,
                         bool dotted)
{
    if (mode == NAMES_NONE || (mode == NAMES_AUTO && !uses_avro(options)))
        return name;
    ByteBuffer adjusted = {.allocator = arena->allocator};
    bool leading = true;
    for (Bytes rest = bytes_of_text(name); rest.length > 0;) {
        uint16_t units[2];
        int count = utf8_take_units(&rest, units);
        for (int i = 0; i < count; i++) {
            /* Debezium's modes overlook that each part of a dotted name must start well. */
            bool separator = dotted && units[i] == '.' && !(mode == NAMES_AUTO && leading);
            if (separator)
                buffer_put_byte(&adjusted, '.');
            else
                put_adjusted(&adjusted, mode, units[i], leading);
            leading = separator && mode == NAMES_AUTO;
        }
    }
    return buffer_move_to(&adjusted, arena).data;
}

const char *names_record(Arena *arena, const Options *options, const char *topic, const char *kind)
{
    return arena_format(arena, "%s.%s",
                        names_adjust(arena, options, options->schema_name_mode, topic, true), kind);
}

static const Column *find_namesake(const Table *table, const char **names, size_t index)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (i != index && names[i] && strcmp(names[i], names[index]) == 0)
            return &table->columns[i];
    return NULL;
}

const char **names_fields(Arena *arena, const Options *options, const Table *table,
                          const bool *wanted, Error *error)
{
    NameMode mode = options->field_name_mode;
    const char **names = ARENA_NEW(arena, const char *, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        names[i] =
            wanted[i] ? names_adjust(arena, options, mode, table->columns[i].name, false) : NULL;

    for (size_t i = 0; i < table->column_count; i++) {
        const char *column = table->columns[i].name;
        if (!names[i])
            continue;
        /* Columns have distinct names, so only one that changed can clash. */
        const Column *namesake;
        while (strcmp(names[i], column) != 0 && (namesake = find_namesake(table, names, i))) {
            if (mode != NAMES_AUTO) {
                error_set(error, ERROR_CONFIG,
                          "Table %s.%s: the columns \"%s\" and \"%s\" would both be named %s. Set "
                          "field.name.adjustment.mode=auto.",
                          table->schema, table->name, column, namesake->name, names[i]);
                return NULL;
            }
            names[i] = arena_format(arena, "%s_", names[i]);
        }
    }
    return names;
}
