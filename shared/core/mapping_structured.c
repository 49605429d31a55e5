/* time.precision.mode=structured: dates and times as structs of their parts. */
#include "core/mapping_kinds.h"

typedef enum Part {
    PART_YEAR,
    PART_MONTH,
    PART_DAY,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_YEARS,
    PART_MONTHS,
    PART_DAYS,
    PART_HOURS,
    PART_MINUTES,
    PART_SECONDS,
    PART_NANOS,
    PART_OFFSET,
    PART_ZONE,
    PART_SPECIAL,
    PART_PRECISION,
    PART_COUNT,
} Part;

static const struct {
    const char *name;
    SchemaType type;
} PARTS[PART_COUNT] = {
    {"year", SCHEMA_INT32},          {"month", SCHEMA_INT8},          {"day", SCHEMA_INT8},
    {"hour", SCHEMA_INT8},           {"minute", SCHEMA_INT8},         {"second", SCHEMA_INT8},
    {"years", SCHEMA_INT32},         {"months", SCHEMA_INT32},        {"days", SCHEMA_INT32},
    {"hours", SCHEMA_INT32},         {"minutes", SCHEMA_INT32},       {"seconds", SCHEMA_INT64},
    {"nanos", SCHEMA_INT32},         {"offsetSeconds", SCHEMA_INT32}, {"zoneId", SCHEMA_STRING},
    {"specialValue", SCHEMA_STRING}, {"precision", SCHEMA_INT32},
};

/* Sets of parts. A struct has its fields in the order above. */
enum {
    OF_DATE = 7 << PART_YEAR | 1 << PART_SPECIAL,
    OF_FRACTION = 1 << PART_NANOS | 1 << PART_PRECISION,
    OF_TIME = 7 << PART_HOUR | OF_FRACTION,
    OF_DURATION = 63 << PART_YEARS | OF_FRACTION,
    OF_ZONED_TIMESTAMP = OF_DATE | OF_TIME | 1 << PART_OFFSET | 1 << PART_ZONE,
};

typedef struct Layout {
    const char *name;
    unsigned parts;
} Layout;

static Layout layout_of(const Column *column)
{
    static const Layout layouts[] = {
        [COLUMN_DATE] = {DEBEZIUM_TIME_TYPE("StructuredDate"), OF_DATE},
        [COLUMN_TIME] = {DEBEZIUM_TIME_TYPE("StructuredTime"), OF_TIME},
        [COLUMN_ZONED_TIME] = {DEBEZIUM_TIME_TYPE("StructuredZonedTime"),
                               OF_TIME | 1 << PART_OFFSET},
        [COLUMN_TIMESTAMP] = {DEBEZIUM_TIME_TYPE("StructuredTimestamp"), OF_DATE | OF_TIME},
        [COLUMN_ZONED_TIMESTAMP] = {DEBEZIUM_TIME_TYPE("StructuredZonedTimestamp"),
                                    OF_ZONED_TIMESTAMP},
        [COLUMN_INTERVAL] = {DEBEZIUM_TIME_TYPE("StructuredDuration"), OF_DURATION},
    };
    return layouts[column->is_duration ? COLUMN_INTERVAL : column->type];
}

/* Each part has the sign of `micros`. */
static void set_clock(Cell *parts, Part hour, int64_t micros)
{
    int64_t seconds = micros / MICROS_PER_SECOND;
    parts[hour] = cell_of_integer(seconds / 3600);
    parts[hour + 1] = cell_of_integer(seconds / 60 % 60);
    parts[hour + 2] = cell_of_integer(seconds % 60);
    parts[PART_NANOS] = cell_of_integer(micros % MICROS_PER_SECOND * 1000);
}

static void set_wall_clock(Cell *parts, WallClock clock)
{
    parts[PART_YEAR] = cell_of_integer(clock.date.year);
    parts[PART_MONTH] = cell_of_integer(clock.date.month);
    parts[PART_DAY] = cell_of_integer(clock.date.day);
    parts[PART_OFFSET] = cell_of_integer(0);
    parts[PART_ZONE] = cell_of_text("Z");
    set_clock(parts, PART_HOUR, clock.micros);
}

static void set_period(Cell *parts, Period period)
{
    parts[PART_YEARS] = cell_of_integer(period.months / 12);
    parts[PART_MONTHS] = cell_of_integer(period.months % 12);
    parts[PART_DAYS] = cell_of_integer(period.days);
    set_clock(parts, PART_HOURS, period.micros);
}

static void set_value(Cell *parts, const Mapping *mapping, const Cell *cell)
{
    const Column *column = mapping->column;
    if (column->type == COLUMN_INTERVAL) {
        set_period(parts, cell->period);
    } else if (column->is_duration) {
        set_period(parts, (Period){.micros = cell->integer});
    } else if (column->type == COLUMN_TIME) {
        set_clock(parts, PART_HOUR, cell->integer);
    } else if (column->type == COLUMN_ZONED_TIME) {
        set_clock(parts, PART_HOUR, cell->zoned_time.micros);
        parts[PART_OFFSET] = cell_of_integer(cell->zoned_time.offset_seconds);
    } else if (column->type == COLUMN_DATE) {
        set_wall_clock(parts, (WallClock){calendar_date(adjusted_days(mapping, cell->integer)), 0});
    } else {
        int64_t seconds = cell->instant.seconds;
        int64_t days = adjusted_days(mapping, floor_divide(seconds, SECONDS_PER_DAY));
        set_wall_clock(parts,
                       (WallClock){calendar_date(days),
                                   floor_remainder(seconds, SECONDS_PER_DAY) * MICROS_PER_SECOND +
                                       cell->instant.micros});
    }
}

static const char *as_parts(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    const Column *column = mapping->column;
    Cell parts[PART_COUNT];
    for (Part part = 0; part < PART_COUNT; part++)
        parts[part].state = CELL_NULL;
    /* MySQL declares the digits of the fraction as a length. */
    int64_t precision =
        column->declared.scale != NOT_DECLARED ? column->declared.scale : column->declared.length;
    if (precision != NOT_DECLARED)
        parts[PART_PRECISION] = cell_of_integer(precision);
    if (cell->state == CELL_VALUE)
        set_value(parts, mapping, cell);
    else if (cell->state == CELL_ZERO_DATE)
        set_wall_clock(parts, cell->wall_clock);
    else
        parts[PART_SPECIAL] =
            cell_of_text(cell->state == CELL_INFINITY ? "POSITIVE_INFINITY" : "NEGATIVE_INFINITY");
    if (column->type == COLUMN_INTERVAL &&
        (cell->state != CELL_VALUE ||
         parts[PART_HOURS].integer != (int32_t)parts[PART_HOURS].integer))
        return "it is too long for a structured duration. Add the column to column.text.form.list";

    size_t count = 0;
    for (unsigned rest = layout_of(column).parts; rest; rest &= rest - 1)
        parts[count++] = parts[__builtin_ctz(rest)];
    *value = (Cell){.fields = (const Cell *)arena_copy(scratch, parts, count * sizeof *parts)};
    return NULL;
}

void structured_forget_zone(Arena *arena, Cell *value)
{
    size_t count = (size_t)__builtin_popcount(OF_ZONED_TIMESTAMP);
    Cell *fields = (Cell *)arena_copy(arena, value->fields, count * sizeof *fields);
    fields[__builtin_popcount(OF_ZONED_TIMESTAMP & ((1 << PART_ZONE) - 1))].state = CELL_NULL;
    value->fields = fields;
}

void map_structured(Arena *arena, Mapping *mapping)
{
    Layout layout = layout_of(mapping->column);
    mapping->schema = schema_new_named(arena, SCHEMA_STRUCT, layout.name);
    for (Part part = 0; part < PART_COUNT; part++)
        if (layout.parts >> part & 1)
            schema_add_field(arena, mapping->schema, PARTS[part].name,
                             schema_new_optional(arena, PARTS[part].type));
    mapping->convert = as_parts;
    mapping->keeps_zero_dates = true;
}
