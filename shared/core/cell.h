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
    CELL_ZERO_DATE,   /* MySQL's, in `wall_clock`; most modes give it the same filler */
    CELL_UNAVAILABLE, /* unchanged, and too large for the log to repeat */
    CELL_UNREADABLE,  /* `reason` says why, and what to do */
} CellState;

/* Where well-known binary alone does not say what a shape was. */
typedef enum Figure {
    FIGURE_PLAIN,
    FIGURE_BOX,
    FIGURE_SEGMENT,
    FIGURE_POLYGON,
    FIGURE_PATH,
    FIGURE_OPEN_PATH,
    FIGURE_CLOSED_PATH,
} Figure;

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
            Figure figure;
        } geometry;
        struct {
            int64_t micros;
            int32_t offset_seconds; /* east of UTC */
        } zoned_time;
        WallClock wall_clock;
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

static inline Cell cell_of_real(double real)
{
    Cell cell;
    cell.state = CELL_VALUE;
    cell.real = real;
    return cell;
}

static inline Cell cell_of_list(const Cell *items, size_t count)
{
    return (Cell){.list = {items, count}};
}

/* A struct of the cells that follow `arena`, which it copies. */
#define CELL_OF_FIELDS(arena, ...) \
    ((Cell){.fields = (const Cell *)arena_copy(arena, (const Cell[]){__VA_ARGS__}, \
                                               sizeof((const Cell[]){__VA_ARGS__}))})
