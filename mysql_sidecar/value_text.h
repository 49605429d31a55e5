/* Values as a SELECT gives them, to the cells that their stored forms give. */
#pragma once

#include "core/table.h"

/* A NUL follows `text`, which the cell may point into. False if it is no value of the column. */
bool value_text_read(const Column *column, Bytes text, Cell *cell, Arena *arena);
