#include "core/request_options.h"

#include <strings.h>

static const char LIST[] = "post.processors";

Properties post_processor_rename(Arena *arena, const Properties *given, Error *error)
{
    const char *list = properties_find(given, LIST);
    size_t count;
    const char **names = text_split_list(arena, list ? list : "", &count);
    if (count == 0)
        return *given;
    if (count > 1)
        error_add(error, ERROR_CONFIG,
                  "%s: only one can run. Put the columns of all in the list of one.", LIST);
    Properties renamed = {0};
    const char *prefixes[] = {arena_format(arena, "%s.%s.", LIST, names[0]),
                              arena_format(arena, "%s.type", names[0]),
                              arena_format(arena, "%s.reselect.", names[0])};
    for (size_t i = 0; i < given->count; i++) {
        Property property = given->items[i];
        for (size_t k = 0; k < COUNT_OF(prefixes); k++)
            if (text_starts_with_any_case(given->items[i].name, prefixes[k]))
                property.name = arena_format(arena, "%s.NAME.%s", LIST,
                                             given->items[i].name + strlen(names[0]) + 1 +
                                                 (k == 0 ? sizeof LIST : 0));
        properties_add(arena, &renamed, property);
    }
    const char *class = properties_find(&renamed, "post.processors.NAME.type");
    if (!class || !*class)
        error_add(error, ERROR_CONFIG, "%s lists %s, so %stype is required.", LIST, names[0],
                  prefixes[0]);
    return renamed;
}

const char *table_name_unquoted(Arena *arena, const char *name)
{
    char *plain = arena_copy_text(arena, name);
    char *end = plain;
    for (const char *at = name; *at; at++)
        if (*at != '"' && *at != '`')
            *end++ = *at;
    *end = '\0';
    return plain;
}

void signal_options_derive(Arena *arena, SignalOptions *options, const char *topic_prefix)
{
    if (!options->topic)
        options->topic = arena_format(arena, "%s-signal", topic_prefix ? topic_prefix : "");
    options->tables = text_split_list(arena, options->tables_text ? options->tables_text : "",
                                      &options->table_count);
    for (size_t i = 0; i < options->table_count; i++)
        options->tables[i] = table_name_unquoted(arena, options->tables[i]);
}

bool signal_options_name_table(const SignalOptions *options, const char *schema, const char *table)
{
    size_t length = strlen(schema);
    for (const char **name = options->tables; name < options->tables + options->table_count; name++)
        if (strncasecmp(*name, schema, length) == 0 && (*name)[length] == '.' &&
            strcasecmp(*name + length + 1, table) == 0)
            return true;
    return false;
}
