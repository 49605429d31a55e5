/* One stored value, in a form that belongs to no database and to no output mode. After a mapping
 * has converted it, the same struct holds the value of a schema's type. */
#pragma once

#include "core/calendar.h"
#include "core/decimal.h"

typedef enum CellState {
    CELL_VALUE,
    /* Of decimals, dates, timestamps and intervals. Floats carry their own. */
    CELL_NAN,
    CELL_INFINITY,
    CELL_MINUS_INFINITY,

    CELL_NULL,
    CELL_OMITTED,     /* a column that an old row image leaves out */
    CELL_ZERO_DATE,   /* MySQL's; it gets the same filler */
    CELL_UNAVAILABLE, /* unchanged, and too large for the log to repeat */
    CELL_UNREADABLE,  /* `reason` says why, and what to do */
} CellState;

typedef struct Cell {
    CellState state;
    union {
        int64_t integer;
        double real;
        Bytes bytes;
        Decimal decimal;
        Instant instant;
        Period period;
        struct {
            Bytes wkb;
            uint32_t srid; /* 0 if none */
        } geometry;
        const struct Cell *fields; /* of a struct */
        struct {
            const struct Cell *items; /* of a map: each key, then its value */
            size_t count;
        } list;
        const char *reason;
    };
} Cell;

/* These leave the rest of the union alone. Clearing it makes the compiler build the cell on the
 * stack, and copying it from there stalls the processor. */
static inline Cell cell_of_integer(int64_t integer)
{
    Cell cell;
    cell.state = CELL_VALUE;
    cell.integer = integer;
    return cell;
}

static inline Cell cell_of_bytes(Bytes bytes)
{
    Cell cell;
    cell.state = CELL_VALUE;
    cell.bytes = bytes;
    return cell;
}

static inline Cell cell_of_span(const char *start, const char *end)
{
    return cell_of_bytes((Bytes){start, (size_t)(end - start)});
}

static inline Cell cell_of_text(const char *text)
{
    return cell_of_bytes(bytes_of_text(text));
}

static inline Cell cell_of_state(CellState state)
{
    return (Cell){.state = state};
}

static inline Cell cell_of_text_or_null(const char *text)
{
    return text ? cell_of_text(text) : cell_of_state(CELL_NULL);
}
