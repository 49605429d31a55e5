#include "core/column_rules.h"

#include "core/masks.h"

#include <inttypes.h>

static bool add_key_columns(Arena *arena, const PatternList *pattern, const Table *table,
                            size_t *key, size_t *count, Error *error)
{
    for (size_t column = 0; column < table->column_count; column++) {
        Match match = patterns_match(pattern, table->columns[column].name, arena->allocator, error);
        if (match == MATCH_FAILED)
            return false;
        for (size_t i = 0; i < *count && match == MATCH_YES; i++)
            match = key[i] == column ? MATCH_NO : match;
        if (match == MATCH_YES)
            key[(*count)++] = column;
    }
    return true;
}

bool column_rules_choose_key(Arena *arena, const Options *options, Table *table, Error *error)
{
    if (options->keys.count == 0)
        return true;
    const char *name = arena_format(arena, "%s.%s", table->schema, table->name);
    size_t *key = ARENA_NEW(arena, size_t, table->column_count);
    size_t count = 0;
    for (const TableRule *rule = options->keys.items;
         rule < options->keys.items + options->keys.count; rule++) {
        Match match = patterns_match(&rule->tables, name, arena->allocator, error);
        if (match == MATCH_FAILED)
            return false;
        for (size_t i = 0; i < rule->column_count && match == MATCH_YES; i++)
            if (!add_key_columns(arena, &rule->columns[i], table, key, &count, error))
                return false;
    }
    if (count > 0) {
        table->key = key;
        table->key_count = count;
    }
    return true;
}

/* Debezium lets a cut win over a mask, which shows the start of what was to be hidden. */
static int precedence(const Options *options, const MaskRule *rule)
{
    return rule->kind == MASK_TRUNCATE && options->defaults == DEFAULTS_ROWCAST ? INT32_MAX
                                                                                : (int)rule->kind;
}

static bool find_mask(const Options *options, const char *name, Allocator allocator,
                      const MaskRule **found, Error *error)
{
    for (const MaskRule *rule = options->masks.items;
         rule < options->masks.items + options->masks.count; rule++) {
        Match match = patterns_match(&rule->columns, name, allocator, error);
        if (match == MATCH_FAILED)
            return false;
        if (match == MATCH_YES &&
            (!*found || precedence(options, rule) < precedence(options, *found)))
            *found = rule;
    }
    return true;
}

static void add_number(Arena *arena, Schema *schema, const char *name, int64_t number)
{
    if (number != NOT_DECLARED)
        schema_add_parameter(arena, schema, name, arena_format(arena, "%" PRId64, number));
}

static void add_declared_type(Arena *arena, Schema *schema, const Column *column)
{
    const DeclaredType *declared = &column->declared;
    schema_add_parameter(arena, schema, "__debezium.source.column.type", declared->name);
    add_number(arena, schema, "__debezium.source.column.length", declared->length);
    add_number(arena, schema, "__debezium.source.column.scale", declared->scale);
    if (declared->comment && *declared->comment)
        schema_add_parameter(arena, schema, "__debezium.source.column.comment", declared->comment);
    schema_add_parameter(arena, schema, "__debezium.source.column.name", column->name);
}

static Mapping *copy_of(Arena *arena, const Mapping *plain)
{
    Mapping *copy = (Mapping *)arena_copy(arena, plain, sizeof *plain);
    copy->schema = schema_copy(arena, plain->schema);
    return copy;
}

static const Mapping *masked(Arena *arena, const char *name, const Mapping *plain,
                             const MaskRule *rule, Error *error)
{
    Mapping *mapping = copy_of(arena, plain);
    if (masks_apply(arena, mapping, rule) || plain->options->defaults == DEFAULTS_DEBEZIUM)
        return mapping;
    error_set(error, ERROR_CONFIG,
              "%s matches the column %s, but only text can be masked, and it would be sent as it "
              "is. Leave it out with column.exclude.list, or narrow the pattern.",
              rule->columns.property, name);
    return NULL;
}

const Mapping *column_rules_apply(Arena *arena, const Table *table, const Mapping *plain,
                                  Error *error)
{
    const Options *options = plain->options;
    const Column *column = plain->column;
    if (options->masks.count + options->propagated_columns.count +
            options->propagated_types.count ==
        0)
        return plain;
    const char *name = arena_format(arena, "%s.%s.%s", table->schema, table->name, column->name);
    const MaskRule *rule = NULL;
    if (!find_mask(options, name, arena->allocator, &rule, error))
        return NULL;
    /* As in Debezium, a column takes only the first kind of rule that matches. */
    if (rule)
        return masked(arena, name, plain, rule, error);

    Match match = patterns_match(&options->propagated_columns, name, arena->allocator, error);
    if (match == MATCH_NO)
        match = patterns_match(
            &options->propagated_types,
            arena_format(arena, "%s.%s.%s", table->schema, table->name, column->declared.name),
            arena->allocator, error);
    if (match != MATCH_YES)
        return match == MATCH_NO ? plain : NULL;
    Mapping *mapping = copy_of(arena, plain);
    add_declared_type(arena, mapping->schema, column);
    return mapping;
}
