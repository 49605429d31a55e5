/* The server keeps numeric's layout private, but it is an on-disk format and so does not change. */
#pragma once

#include "core/table.h"

/* `stored` is the value without its varlena header. */
Cell numeric_to_cell(Bytes stored, Arena *arena);

void numeric_read_typmod(int32_t typmod, Column *column);
