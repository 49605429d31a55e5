/* The server's storage formats for decimals, dates and times, which rows and JSON share. */
#pragma once

#include "core/cell.h"

/* 0 for a precision and scale that no decimal has. */
uint32_t stored_decimal_size(int32_t precision, int32_t scale);

/* `stored` has that size. False if it holds something other than digits. */
bool stored_decimal_read(Bytes stored, int32_t precision, int32_t scale, Decimal *decimal,
                         Arena *arena);

/* From the form in which the server computes: the parts in bit fields above 24 bits of
 * microseconds. */
WallClock stored_datetime_unpack(int64_t packed);
int64_t stored_time_unpack(int64_t packed);

/* To a date's or a timestamp's cell, which may be CELL_ZERO_DATE or CELL_UNREADABLE. */
void wall_clock_to_date(WallClock clock, Cell *cell);
void wall_clock_to_instant(WallClock clock, Cell *cell);
