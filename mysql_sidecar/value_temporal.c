#include "value_temporal.h"

#include "core/digits.h"
#include "stored_number.h"

/* The whole seconds, then a byte for each two digits of the fraction. Read as one number with its
 * first bit flipped, the two have the value's sign. */
static int64_t read_packed(Bytes stored, size_t whole_size)
{
    size_t fraction_bits = (stored.length - whole_size) * 8;
    int64_t number = sign_extend(bytes_big_endian(stored) ^ UINT64_C(1) << (stored.length * 8 - 1),
                                 stored.length);
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    uint64_t micros =
        (magnitude & ((UINT64_C(1) << fraction_bits) - 1)) * POWERS_OF_TEN[6 - fraction_bits / 4];
    int64_t packed = (int64_t)((magnitude >> fraction_bits << 24 | micros) & INT64_MAX);
    return number < 0 ? -packed : packed;
}

static void read_year(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    int64_t since_1900 = (int64_t)bytes_little_endian(stored);
    *cell = cell_of_integer(since_1900 ? 1900 + since_1900 : 0);
}

static void read_date(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    uint32_t bits = (uint32_t)bytes_little_endian(stored);
    wall_clock_to_date((WallClock){{bits >> 9, bits >> 5 & 15, bits & 31}, 0}, cell);
}

static void read_time(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    *cell = cell_of_integer(stored_time_unpack(read_packed(stored, 3)));
}

static void read_datetime(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    wall_clock_to_instant(stored_datetime_unpack(read_packed(stored, 5)), cell);
}

static void set_timestamp(uint64_t seconds, uint64_t micros, Cell *cell)
{
    cell->state = CELL_VALUE;
    cell->instant = (Instant){(int64_t)seconds, (int32_t)(micros % MICROS_PER_SECOND)};
    if (seconds == 0 && micros == 0)
        *cell = (Cell){CELL_ZERO_DATE, .wall_clock = {{0}, 0}};
}

static void read_timestamp(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    Cursor cursor = cursor_on(stored);
    uint64_t seconds = bytes_big_endian(cursor_take(&cursor, 4));
    set_timestamp(seconds,
                  bytes_big_endian(cursor.rest) * POWERS_OF_TEN[6 - 2 * cursor.rest.length], cell);
}

/* The formats from before MySQL 5.6 hold decimal digits: hhmmss, and yyyymmddhhmmss. */
static int64_t micros_of_digits(int64_t hhmmss)
{
    return (hhmmss / 10000 * 3600 + hhmmss / 100 % 100 * 60 + hhmmss % 100) * MICROS_PER_SECOND;
}

static void read_old_time(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    *cell =
        cell_of_integer(micros_of_digits(sign_extend(bytes_little_endian(stored), stored.length)));
}

static void read_old_datetime(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    uint64_t digits = bytes_little_endian(stored);
    uint32_t date = (uint32_t)(digits / 1000000 % 100000000);
    wall_clock_to_instant((WallClock){{date / 10000, date / 100 % 100, date % 100},
                                      micros_of_digits((int64_t)(digits % 1000000))},
                          cell);
}

static void read_old_timestamp(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    set_timestamp(bytes_little_endian(stored), 0, cell);
}

const char *value_temporal_init(ValueReader *reader, const char *declared, Column *column)
{
    static const struct {
        ReadValue *read;
        ColumnType type;
        bool is_old;
    } kinds[] = {
        [LOGGED_YEAR] = {read_year, COLUMN_YEAR, false},
        [LOGGED_DATE] = {read_date, COLUMN_DATE, false},
        [LOGGED_TIME] = {read_time, COLUMN_TIME, false},
        [LOGGED_DATETIME] = {read_datetime, COLUMN_TIMESTAMP, false},
        [LOGGED_TIMESTAMP] = {read_timestamp, COLUMN_ZONED_TIMESTAMP, false},
        [LOGGED_OLD_TIME] = {read_old_time, COLUMN_TIME, true},
        [LOGGED_OLD_DATETIME] = {read_old_datetime, COLUMN_TIMESTAMP, true},
        [LOGGED_OLD_TIMESTAMP] = {read_old_timestamp, COLUMN_ZONED_TIMESTAMP, true},
    };
    reader->read = kinds[reader->logged->type].read;
    column->type = kinds[reader->logged->type].type;
    column->is_duration = column->type == COLUMN_TIME;
    /* MariaDB logs its old fractional formats under the same types, and without their sizes. */
    if (kinds[reader->logged->type].is_old && (!*declared || strchr(declared, '(')))
        return "has an old time format whose size the log does not give. Leave the table out with "
               "table.exclude.list until you have rebuilt it with mysql56_temporal_format=ON and "
               "ALTER TABLE ... FORCE";
    return NULL;
}
