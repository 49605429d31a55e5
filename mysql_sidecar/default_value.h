#pragma once

#include "core/table.h"
#include "description.h"

/* Gives `column`, whose type is set, the described default. One that does not fit the type is left
 * out. */
void default_value_describe(Arena *arena, const DescribedColumn *described, Column *column);
