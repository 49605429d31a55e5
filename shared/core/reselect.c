#include "core/reselect.h"

bool reselect_plan(TablePlan *plan, const Table *table, bool *is_read, Error *error)
{
    const TableLayout *layout = &plan->layout;
    const ReselectOptions *options = &layout->options->reselect;
    const Table *keyed = options->uses_event_key || table->key_count == 0 ? layout->table : table;
    if (!options->class || layout->table->key_count == 0 || plan->carries_signals)
        return true;
    bool *is_listed = ARENA_NEW(plan->arena, bool, table->column_count);
    bool has_any = false;
    for (const ColumnField *field = layout->row; field < layout->row + layout->row_count; field++) {
        /* Debezium disregards the exclude list where there is an include list. */
        Match match = patterns_admit(&options->include,
                                     options->include.count ? &(PatternList){0} : &options->exclude,
                                     arena_format(plan->arena, "%s.%s:%s", table->schema,
                                                  table->name, table->columns[field->column].name),
                                     plan->arena->allocator, error);
        if (match == MATCH_FAILED)
            return false;
        is_listed[field->column] = match == MATCH_YES && is_read[field->column];
        has_any = has_any || is_listed[field->column];
    }
    if (!has_any)
        return true;
    for (size_t i = 0; i < keyed->key_count; i++)
        is_read[keyed->key[i]] = true;
    Reselection *reselection = ARENA_NEW(plan->arena, Reselection, 1);
    *reselection = (Reselection){is_listed, keyed->key, keyed->key_count};
    plan->reselection = reselection;
    return true;
}

bool reselect_wants_cell(const TablePlan *plan, const Cell *after, size_t column)
{
    const ReselectOptions *options = &plan->layout.options->reselect;
    return plan->reselection->is_listed[column] &&
           ((after[column].state == CELL_UNAVAILABLE && options->takes_unavailable) ||
            (after[column].state == CELL_NULL && options->takes_null));
}

bool reselect_wants_change(const TablePlan *plan, const Change *change)
{
    if (!change->after || change->operation == OPERATION_READ ||
        options_skip(plan->layout.options, change->operation))
        return false;
    if (change->before)
        change_recover_unavailable(plan, change);
    for (size_t i = 0; i < plan->layout.table->column_count; i++)
        if (reselect_wants_cell(plan, change->after, i))
            return true;
    return false;
}

bool reselect_give_up(const Options *options, const char *schema, const char *table,
                      const char *cause, void (*warn)(const char *message), Error *error)
{
    Error report;
    error_set(&report, ERROR_PERMANENT, "Table %s.%s: cannot reselect the columns of a change: %s.",
              schema, table, cause);
    if (options->reselect.failure == RESELECT_WARN) {
        warn(report.message);
        return true;
    }
    *error = report;
    error_add(error, ERROR_PERMANENT,
              "To send it as the log has it, set reselect.error.handling.mode=warn.");
    return false;
}
