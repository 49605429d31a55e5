/* A change that cannot be converted, as a record for the dead-letter topic: its usual event, in
 * JSON and in the modes that can carry any value. */
#pragma once

#include "core/plan.h"

#define DEAD_LETTER_REASON_HEADER "__connect.errors.exception.message"

const Planner *dead_letter_planner(Arena *arena, const Planner *usual);

/* NULL on failure. */
const RecordPlan *dead_letter_plan(TablePlan *usual, const Planner *planner, RecordKind kind,
                                   Error *error);
