#pragma once

#include "postgres.h"

#include "access/tupdesc.h"

#include "core/table.h"

/* Reads the expression's tree and never runs it. A literal may point into the current memory
 * context. */
void column_default_describe(TupleDesc descriptor, AttrNumber number, Column *column, Arena *arena);
