/* Values as the server prints them, to the cells that their stored forms give. */
#pragma once

#include "core/table.h"

/* The bytes that its values must fit in, or 0 if they are not integers. */
size_t value_integer_size(ColumnType type);

/* A NUL follows `text`, which the cell may point into. False if it is no value of the column. */
bool value_text_read(const Column *column, Bytes text, Cell *cell, Arena *arena);
