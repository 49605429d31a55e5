#include "runtime/census.h"

#include "core/selection.h"
#include "runtime/system.h"
#include "runtime/transform_check.h"

#include <inttypes.h>

typedef enum Level { LEVEL_SCHEMA, LEVEL_TABLE, LEVEL_COLUMN, LEVEL_KEY } Level;

typedef struct Watch {
    const PatternList *patterns;
    Level level;
    bool *matched;
    const PatternList *tables; /* of a key */
} Watch;

struct Census {
    const Options *options;
    Watch *watches;
    size_t watch_count;
    bool needs_columns;
    bool has_signal_table;
    int64_t captured_count;
    TransformCheck transforms;
};

static void watch(Arena *arena, Census *census, const PatternList *patterns, Level level)
{
    if (patterns->count == 0)
        return;
    census->needs_columns = census->needs_columns || level >= LEVEL_COLUMN;
    *ARENA_PUSH(arena, census->watches, census->watch_count) =
        (Watch){patterns, level, ARENA_NEW(arena, bool, patterns->count), NULL};
}

Census *census_new(Arena *arena, const Options *options)
{
    Census *census = ARENA_NEW(arena, Census, 1);
    census->options = options;
    census->transforms = (TransformCheck){.arena = arena, .options = options};
    census->needs_columns = options->transforms.count > 0;
    watch(arena, census, &options->schema_include, LEVEL_SCHEMA);
    watch(arena, census, &options->schema_exclude, LEVEL_SCHEMA);
    watch(arena, census, &options->table_include, LEVEL_TABLE);
    watch(arena, census, &options->table_exclude, LEVEL_TABLE);
    for (const TableRule *key = options->keys.items;
         key < options->keys.items + options->keys.count; key++) {
        watch(arena, census, &key->tables, LEVEL_TABLE);
        for (size_t i = 0; i < key->column_count; i++) {
            watch(arena, census, &key->columns[i], LEVEL_KEY);
            census->watches[census->watch_count - 1].tables = &key->tables;
        }
    }
    for (size_t i = 0; i < options->database.identities.count; i++)
        watch(arena, census, &options->database.identities.items[i].tables, LEVEL_TABLE);
    watch(arena, census, &options->column_include, LEVEL_COLUMN);
    watch(arena, census, &options->column_exclude, LEVEL_COLUMN);
    watch(arena, census, &options->text_form_columns, LEVEL_COLUMN);
    for (size_t i = 0; i < options->masks.count; i++)
        watch(arena, census, &options->masks.items[i].columns, LEVEL_COLUMN);
    return census;
}

bool census_needs_columns(const Census *census)
{
    return census->needs_columns;
}

static void mark(Census *census, Level level, const char *name)
{
    for (const Watch *each = census->watches; each < census->watches + census->watch_count; each++)
        if (each->level == level)
            patterns_mark(each->patterns, name, HEAP, each->matched);
}

void census_add_table(Census *census, const char *schema, const char *table)
{
    Arena scratch = {.allocator = HEAP};
    Error unused;
    census->has_signal_table = census->has_signal_table ||
                               signal_options_name_table(&census->options->signals, schema, table);
    transform_check_add(&census->transforms, schema, table, NULL);
    mark(census, LEVEL_SCHEMA, schema);
    mark(census, LEVEL_TABLE, arena_format(&scratch, "%s.%s", schema, table));
    census->captured_count +=
        census->options->table_count_max > 0 &&
        selection_has_table(census->options, schema, table, &scratch, &unused) == MATCH_YES;
    arena_free(&scratch);
}

void census_add_column(Census *census, const char *schema, const char *table, const char *column)
{
    Arena scratch = {.allocator = HEAP};
    transform_check_add(&census->transforms, schema, table, column);
    mark(census, LEVEL_COLUMN, arena_format(&scratch, "%s.%s.%s", schema, table, column));
    const char *name = arena_format(&scratch, "%s.%s", schema, table);
    for (const Watch *each = census->watches; each < census->watches + census->watch_count; each++)
        if (each->level == LEVEL_KEY &&
            patterns_match(each->tables, name, HEAP, &(Error){0}) == MATCH_YES)
            patterns_mark(each->patterns, column, HEAP, each->matched);
    arena_free(&scratch);
}

bool census_report(const Census *census, Error *error)
{
    static const char *const wanted[] = {
        [LEVEL_SCHEMA] = "no schema or database that has a table",
        [LEVEL_TABLE] = "no table. It must match the whole of schema.table or database.table",
        [LEVEL_COLUMN] = "no column. It must match the whole of the table's name and .column",
        [LEVEL_KEY] = "no column of its tables, so their keys lack it",
    };
    for (const Watch *each = census->watches; each < census->watches + census->watch_count; each++)
        for (size_t i = 0; i < each->patterns->count; i++)
            if (!each->matched[i])
                log_line("%s: \"%s\" matches %s.", each->patterns->property,
                         patterns_text(each->patterns, i), wanted[each->level]);

    const Options *options = census->options;
    if (options->signals.table_count > 0 && !census->has_signal_table)
        log_line(
            "signal.data.collection names no table. Give it as schema.table or database.table.");
    if (!transform_check_run(&census->transforms, error))
        return false;
    if (census->captured_count <= options->table_count_max)
        return true;
    Error excess;
    error_set(&excess, ERROR_CONFIG,
              "%" PRId64 " tables are captured, and guardrail.collections.max is %" PRId64
              ". Narrow table.include.list, or raise it.",
              census->captured_count, options->table_count_max);
    if (options->guardrail_action == GUARDRAIL_FAIL)
        *error = excess;
    else
        log_line("%s", excess.message);
    return options->guardrail_action == GUARDRAIL_WARN;
}
