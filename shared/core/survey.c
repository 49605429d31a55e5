#include "core/survey.h"

#include "core/mapping.h"
#include "core/names.h"

void survey_add(Survey *survey, Finding finding, const char *subject)
{
    *ARENA_PUSH(survey->arena, survey->findings, survey->count) =
        arena_format(survey->arena, "%c%s", finding, subject);
}

/* Of the values that a mode cannot carry, those that tables really hold. */
static bool may_be_lossy(const Options *options, const Column *column, bool is_postgresql)
{
    return column->type == COLUMN_UINT64 ? options->unsigned_mode == UNSIGNED_LONG
           : column->type == COLUMN_DECIMAL
               ? is_postgresql && options->decimal_mode == DECIMAL_PRECISE
               : column->type == COLUMN_ARRAY;
}

static void survey_field(Survey *survey, const TablePlan *plan, const ColumnField *field)
{
    const Table *table = plan->layout.table;
    const Column *column = &table->columns[field->column];
    const Schema *schema = field->mapping->schema;
    bool is_postgresql = strcmp(plan->layout.connector->name, "postgresql") == 0;
    const char *name =
        arena_format(plan->arena, "%s.%s.%s", table->schema, table->name, column->name);
    if (!plan->column_is_shown[field->column])
        return;
    if (column->nullable && schema->default_value)
        survey_add(survey, FINDING_NULL_DEFAULT, name);
    if (column->is_unknown_to_debezium)
        survey_add(survey, FINDING_UNKNOWN_TYPE, name);
    else if (may_be_lossy(plan->layout.options, column, is_postgresql))
        survey_add(survey, FINDING_LOSSY_VALUE, name);
    if (!is_postgresql && (column->type == COLUMN_DATE || column->type == COLUMN_TIMESTAMP))
        survey_add(survey, FINDING_EARLY_YEAR, name);
    if (strcmp(field->name, column->name) != 0)
        survey_add(survey, FINDING_FIELD_NAME, name);
}

void survey_table(Survey *survey, TablePlan *plan)
{
    Arena *arena = plan->arena;
    const TableLayout *layout = &plan->layout;
    const Options *options = layout->options;
    const char *name = arena_format(arena, "%s.%s", layout->table->schema, layout->table->name);
    survey_add(survey, FINDING_TABLE, name);
    for (size_t i = 0; i < layout->row_count; i++)
        survey_field(survey, plan, &layout->row[i]);

    const char *topic = names_topic(arena, options, layout->table, &(Error){0});
    if (topic &&
        strcmp(names_adjust(arena, options, options->schema_name_mode, topic, true), topic) != 0)
        survey_add(survey, FINDING_SCHEMA_NAME, name);

    const PlannedRoute *planned = plan_record(plan, RECORD_CREATE)->route;
    if (!planned)
        return;
    const Route *route = &planned->route;
    survey_add(survey, FINDING_TOPIC,
               arena_format(arena, "%.*s %.*s", (int)route->topic.length, route->topic.data,
                            (int)route->key.schema.length,
                            route->key.schema.data ? route->key.schema.data : ""));
}
