#include "core/dead_letter.h"

const Planner *dead_letter_planner(Arena *arena, const Planner *usual)
{
    Options *options = (Options *)arena_copy(arena, usual->options, sizeof *options);
    options->key = options->value = (ConverterOptions){.encoding = ENCODING_JSON};
    options->decimal_mode = DECIMAL_STRING;
    options->interval_mode = INTERVAL_STRING;
    options->time_mode = TIME_STRUCTURED;
    options->unsigned_mode = UNSIGNED_PRECISE;
    options->key.decimal_format = options->value.decimal_format = DECIMAL_AS_NUMBER;
    options->skipped_operations = 0;
    options->transforms.count = 0;
    Planner *planner = ARENA_NEW(arena, Planner, 1);
    *planner = planner_new(options, usual->connector, usual->run_id);
    return planner;
}

/* A dead letter is not transformed, and must not show what the transforms hide. */
static TablePlan *plan_shown_columns(const TablePlan *usual, const Planner *planner, Error *error)
{
    TablePlan *plan = plan_new(usual->arena, planner, usual->layout.table, error);
    if (!plan)
        return NULL;
    TableLayout *layout = &plan->layout;
    size_t kept = 0;
    for (size_t i = 0; i < layout->row_count; i++)
        if (usual->column_is_shown[layout->row[i].column])
            layout->row[kept++] = layout->row[i];
    layout->row_count = kept;
    return plan;
}

const RecordPlan *dead_letter_plan(TablePlan *usual, const Planner *planner, RecordKind kind,
                                   Error *error)
{
    static const Schema text = {.type = SCHEMA_STRING};
    if (!usual->dead_letters)
        usual->dead_letters = plan_shown_columns(usual, planner, error);
    TablePlan *plan = usual->dead_letters;
    if (!plan || plan->records[kind])
        return plan ? plan->records[kind] : NULL;

    Arena scratch = {.allocator = plan->arena->allocator};
    RecordDraft draft = envelope_draft(&scratch, &plan->layout, kind);
    *ARENA_PUSH(&scratch, draft.headers, draft.header_count) = (HeaderDraft){
        "__connect.errors.topic", shape_of_constant(&scratch, &text, cell_of_text(draft.topic))};
    draft.topic = planner->options->dead_letter_topic;
    draft.key_is_null = draft.key_is_null || !plan_shows_key(usual);
    plan->records[kind] = plan_compile_draft(plan, &scratch, &draft);
    arena_free(&scratch);
    return plan->records[kind];
}
