#include "core/selection.h"

Match selection_has_table(const Options *options, const char *schema, const char *table,
                          Arena *scratch, Error *error)
{
    if (signal_options_name_table(&options->signals, schema, table))
        return MATCH_YES;
    Match match = patterns_admit(&options->schema_include, &options->schema_exclude, schema,
                                 scratch->allocator, error);
    if (match != MATCH_YES)
        return match;
    return patterns_admit(&options->table_include, &options->table_exclude,
                          arena_format(scratch, "%s.%s", schema, table), scratch->allocator, error);
}

Match selection_has_column(const Options *options, const char *schema, const char *table,
                           const char *column, Arena *scratch, Error *error)
{
    return patterns_admit(&options->column_include, &options->column_exclude,
                          arena_format(scratch, "%s.%s.%s", schema, table, column),
                          scratch->allocator, error);
}
