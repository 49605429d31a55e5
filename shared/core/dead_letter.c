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
    Planner *planner = ARENA_NEW(arena, Planner, 1);
    *planner = planner_new(options, usual->connector, usual->run_id);
    return planner;
}

const RecordPlan *dead_letter_plan(TablePlan *usual, const Planner *planner, RecordKind kind,
                                   Error *error)
{
    static const Schema text = {.type = SCHEMA_STRING};
    if (!usual->dead_letters)
        usual->dead_letters = plan_new(usual->arena, planner, usual->layout.table, error);
    TablePlan *plan = usual->dead_letters;
    if (!plan || plan->records[kind])
        return plan ? plan->records[kind] : NULL;

    Arena scratch = {.allocator = plan->arena->allocator};
    RecordDraft draft = envelope_draft(&scratch, &plan->layout, kind);
    *ARENA_PUSH(&scratch, draft.headers, draft.header_count) = (HeaderDraft){
        "__connect.errors.topic", shape_of_constant(&scratch, &text, cell_of_text(draft.topic))};
    draft.topic = planner->options->dead_letter_topic;
    plan->records[kind] = plan_compile_draft(plan, &scratch, &draft);
    arena_free(&scratch);
    return plan->records[kind];
}
