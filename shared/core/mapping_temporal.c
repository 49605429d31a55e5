#include "core/digits.h"
#include "core/mapping_kinds.h"
#include "core/temporal_types.h"

__extension__ typedef __int128 Int128;

/* Debezium's month is 30.4375 days. */
#define MICROS_PER_MONTH (INT64_C(2629800) * MICROS_PER_SECOND)

static int64_t in_unit(const Mapping *mapping, int64_t micros)
{
    if (mapping->per_second == MICROS_PER_SECOND)
        return micros;
    return mapping->per_second > MICROS_PER_SECOND ? micros * 1000 : micros / 1000;
}

int64_t adjusted_days(const Mapping *mapping, int64_t days)
{
    enum { DAYS_TO_YEAR_100 = -683003 };
    if (!mapping->options->adjust_years || days >= DAYS_TO_YEAR_100)
        return days;
    Date date = calendar_date(days);
    date.year += date.year < 70 ? 2000 : 1900;
    return calendar_days(date);
}

static Instant adjusted_instant(const Mapping *mapping, Instant instant)
{
    if (mapping->options->adjust_years) {
        int64_t days = floor_divide(instant.seconds, SECONDS_PER_DAY);
        instant.seconds += (adjusted_days(mapping, days) - days) * SECONDS_PER_DAY;
    }
    return instant;
}

static const char *check_time_of_day(int64_t micros)
{
    return micros >= 0 && micros <= MICROS_PER_DAY
               ? NULL
               : "it is not a time of day. Set time.precision.mode=adaptive_time_microseconds";
}

static const char *date_as_number(const Mapping *mapping, const Cell *cell, Cell *value,
                                  Arena *scratch)
{
    (void)scratch;
    if (cell->state == CELL_VALUE)
        *value = cell_of_integer(adjusted_days(mapping, cell->integer));
    else
        *value =
            cell_of_integer(cell->state == CELL_INFINITY ? DATE_INFINITY : DATE_MINUS_INFINITY);
    return NULL;
}

static const char *time_as_number(const Mapping *mapping, const Cell *cell, Cell *value,
                                  Arena *scratch)
{
    (void)scratch;
    *value = cell_of_integer(in_unit(mapping, cell->integer));
    return mapping->schema->type == SCHEMA_INT32 ? check_time_of_day(cell->integer) : NULL;
}

static const char *timestamp_as_number(const Mapping *mapping, const Cell *cell, Cell *value,
                                       Arena *scratch)
{
    (void)scratch;
    if (cell->state != CELL_VALUE) {
        *value = cell_of_integer(timestamp_infinity(cell->state, mapping->per_second));
        return NULL;
    }
    Int128 count = (Int128)adjusted_instant(mapping, cell->instant).seconds * mapping->per_second +
                   in_unit(mapping, cell->instant.micros);
    *value = cell_of_integer((int64_t)count);
    if (count > INT64_MIN && count < INT64_MAX)
        return NULL;
    return "it is too far from 1970 for its unit. Set time.precision.mode=isostring";
}

static const char *interval_as_number(const Mapping *mapping, const Cell *cell, Cell *value,
                                      Arena *scratch)
{
    (void)mapping;
    (void)scratch;
    if (cell->state == CELL_VALUE) {
        Period period = cell->period;
        Int128 micros = (Int128)period.months * MICROS_PER_MONTH +
                        (Int128)period.days * MICROS_PER_DAY + period.micros;
        *value = cell_of_integer((int64_t)micros);
        if (value->integer == micros)
            return NULL;
    }
    return "it is too long for 64 bits of microseconds. Set interval.handling.mode=string";
}

/* The ISO types spell out the moment that the numeric markers stand for. */
static const char *infinity_as_text(ColumnType type, bool positive)
{
    if (type == COLUMN_DATE)
        return positive ? "+5877611-06-21Z" : "-5877611-06-22Z";
    if (type == COLUMN_TIMESTAMP)
        return positive ? "+292278994-08-16T23:00:00Z" : "-292275055-05-16T23:00:00Z";
    return positive ? "infinity" : "-infinity";
}

/* 24:00:00 is a value of its own, and stays one where no offset moves it. */
static int64_t in_utc(const Cell *cell)
{
    int64_t offset = cell->zoned_time.offset_seconds * MICROS_PER_SECOND;
    return offset ? floor_remainder(cell->zoned_time.micros - offset, MICROS_PER_DAY)
                  : cell->zoned_time.micros;
}

static const char *as_text(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    if (cell->state != CELL_VALUE) {
        *value =
            cell_of_text(infinity_as_text(mapping->column->type, cell->state == CELL_INFINITY));
        return NULL;
    }
    char *text = arena_take(scratch, CALENDAR_TEXT_MAX);
    char *end;
    switch (mapping->column->type) {
    case COLUMN_DATE:
        end = calendar_date_text(text, adjusted_days(mapping, cell->integer));
        break;
    case COLUMN_TIMESTAMP:
        end = calendar_instant_text(text, adjusted_instant(mapping, cell->instant), 'T',
                                    FRACTION_TRIMMED);
        break;
    case COLUMN_ZONED_TIMESTAMP:
        end = calendar_instant_text(text, cell->instant, 'T', mapping->column->scale);
        break;
    case COLUMN_INTERVAL:
        *value = cell_of_span(text, calendar_period_text(text, cell->period));
        return NULL;
    case COLUMN_ZONED_TIME:
        end = calendar_time_text(text, in_utc(cell), FRACTION_TRIMMED);
        break;
    default:
        if (check_time_of_day(cell->integer))
            return check_time_of_day(cell->integer);
        end = calendar_time_text(text, cell->integer, FRACTION_TRIMMED);
    }
    *value = cell_of_span(text, copy_text(end, "Z"));
    return NULL;
}

static TemporalUnit choose_unit(const Options *options, const Column *column)
{
    if (column->type == COLUMN_INTERVAL)
        return options->interval_mode == INTERVAL_STRING ? UNIT_TEXT : UNIT_MICROS;
    switch (options->time_mode) {
    case TIME_CONNECT:
        return UNIT_CONNECT;
    case TIME_MICROSECONDS:
        return UNIT_MICROS;
    case TIME_NANOSECONDS:
        return UNIT_NANOS;
    case TIME_ISOSTRING:
        return UNIT_TEXT;
    default: {
        bool always_micros =
            options->time_mode == TIME_ADAPTIVE_TIME_MICROSECONDS && column->type == COLUMN_TIME;
        return always_micros || column->scale > 3 ? UNIT_MICROS : UNIT_MILLIS;
    }
    }
}

void map_temporal(Arena *arena, Mapping *mapping)
{
    static Converter *const as_number[] = {
        [COLUMN_DATE] = date_as_number,
        [COLUMN_TIME] = time_as_number,
        [COLUMN_TIMESTAMP] = timestamp_as_number,
        [COLUMN_INTERVAL] = interval_as_number,
    };
    if (mapping->options->time_mode == TIME_STRUCTURED) {
        map_structured(arena, mapping);
        return;
    }
    const Column *column = mapping->column;
    const TemporalType *type =
        temporal_type_for(column->type, choose_unit(mapping->options, column));
    mapping->schema = schema_new_named(arena, type->schema_type, type->name);
    mapping->per_second = type->per_second;
    mapping->convert = type->schema_type == SCHEMA_STRING ? as_text : as_number[column->type];
}
