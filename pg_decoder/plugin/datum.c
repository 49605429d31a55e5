#include "datum.h"

#include "access/detoast.h"
#include "catalog/pg_enum.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/cash.h"
#include "utils/date.h"
#include "utils/jsonb.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"
#include "utils/varbit.h"

#include "compat.h"
#include "core/json_writer.h"
#include "display.h"
#include "host.h"
#include "numeric.h"

#define DAYS_FROM_1970_TO_2000 (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE)

static Bytes varlena_bytes(Datum datum)
{
    struct varlena *value = (struct varlena *)DatumGetPointer(datum);
    if (VARATT_IS_COMPRESSED(value) || VARATT_IS_EXTERNAL(value))
        value = pg_detoast_datum_packed(value);
    return (Bytes){VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};
}

void read_boolean(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = cell_of_integer(DatumGetBool(datum));
}

void read_int16(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = cell_of_integer(DatumGetInt16(datum));
}

void read_int32(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = cell_of_integer(DatumGetInt32(datum));
}

void read_int64(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = cell_of_integer(DatumGetInt64(datum));
}

void read_oid(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = cell_of_integer(DatumGetObjectId(datum));
}

void read_float32(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = cell_of_real(DatumGetFloat4(datum));
}

void read_float64(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = cell_of_real(DatumGetFloat8(datum));
}

void read_numeric(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = numeric_to_cell(varlena_bytes(datum), reading->arena);
}

void read_money(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = (Cell){
        .decimal = decimal_from_integer(reading->arena, DatumGetCash(datum), reader->money_scale)};
}

void read_text(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = host_text(varlena_bytes(datum), reading->arena);
}

void read_bytes(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = cell_of_bytes(varlena_bytes(datum));
}

void read_uuid(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = cell_of_bytes((Bytes){DatumGetPointer(datum), UUID_LEN});
}

void read_jsonb(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    Jsonb *document = DatumGetJsonbP(datum);
    StringInfoData text;
    initStringInfo(&text);
    JsonbToCString(&text, &document->root, (int)VARSIZE(document));
    *cell = host_text((Bytes){text.data, (size_t)text.len}, reading->arena);
}

void read_enum(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    HeapTuple tuple = SearchSysCache1(ENUMOID, datum);
    if (!HeapTupleIsValid(tuple)) {
        *cell = (Cell){CELL_UNREADABLE,
                       .reason = "its label is missing from pg_enum. Set "
                                 "event.converting.failure.handling.mode=warn to send NULL"};
        return;
    }
    const char *label =
        arena_copy_text(reading->arena, NameStr(((Form_pg_enum)GETSTRUCT(tuple))->enumlabel));
    ReleaseSysCache(tuple);
    *cell = host_text(bytes_of_text(label), reading->arena);
}

void read_date(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    DateADT date = DatumGetDateADT(datum);
    if (DATE_NOT_FINITE(date))
        *cell = cell_of_state(DATE_IS_NOEND(date) ? CELL_INFINITY : CELL_MINUS_INFINITY);
    else
        *cell = cell_of_integer((int64)date + DAYS_FROM_1970_TO_2000);
}

void read_zoned_time(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    const TimeTzADT *time = DatumGetTimeTzADTP(datum);
    *cell = (Cell){.zoned_time = {time->time, -time->zone}};
}

void read_timestamp(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    Timestamp timestamp = DatumGetTimestamp(datum);
    Instant since_2000 = instant_from_micros(timestamp);
    if (TIMESTAMP_NOT_FINITE(timestamp))
        *cell = cell_of_state(TIMESTAMP_IS_NOEND(timestamp) ? CELL_INFINITY : CELL_MINUS_INFINITY);
    else
        *cell = (Cell){.instant = {since_2000.seconds + DAYS_FROM_1970_TO_2000 * SECONDS_PER_DAY,
                                   since_2000.micros}};
}

void read_interval(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    const Interval *interval = DatumGetIntervalP(datum);
    if (INTERVAL_IS_INFINITE(interval))
        *cell = cell_of_state(interval->month > 0 ? CELL_INFINITY : CELL_MINUS_INFINITY);
    else
        *cell = (Cell){.period = {interval->month, interval->day, interval->time}};
}

void read_bit(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    VarBit *bits = DatumGetVarBitP(datum);
    *cell =
        VARBITLEN(bits) > 0
            ? cell_of_integer(*VARBITS(bits) >> 7)
            : (Cell){CELL_UNREADABLE, .reason = "it has no bit, so it is neither true nor false. "
                                                "Add the column to column.text.form.list"};
}

/* The server stores the first bit highest, and pads the end. As a number the last bit is lowest. */
void read_bits(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    VarBit *bits = DatumGetVarBitP(datum);
    size_t size = VARBITBYTES(bits);
    int padding = -VARBITLEN(bits) & 7;
    const unsigned char *stored = VARBITS(bits);
    unsigned char *number = arena_take(reading->arena, size);
    size_t length = 0;
    for (size_t i = 0, at = size - 1; i < size; i++, at--) {
        number[i] = (unsigned char)(((at > 0 ? stored[at - 1] << 8 : 0) | stored[at]) >> padding);
        length = number[i] ? i + 1 : length;
    }
    *cell = cell_of_bytes((Bytes){(const char *)number, length});
}

void read_printed(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    display_pin_settings();
    *cell = host_text(bytes_of_text(OutputFunctionCall(&reader->output, datum)), reading->arena);
}

void read_array(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    /* An element's cells before and after its conversion, and at worst those of its parts. */
    enum { ELEMENT_COST = 128, STRUCTURED_ELEMENT_COST = 640 };
    DatumReader *element = reader->element;
    ArrayType *array = DatumGetArrayTypeP(datum);
    if (ARR_NDIM(array) > 1) {
        *cell = (Cell){CELL_UNREADABLE,
                       .reason = "it has more than one dimension, which Debezium's schema of an "
                                 "array cannot carry. Add the column to column.text.form.list"};
        return;
    }
    size_t count = (size_t)ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    bool may_have_parts = element->type >= COLUMN_DATE && element->type <= COLUMN_LINE;
    if (!reading_spend(reading, count * (may_have_parts ? STRUCTURED_ELEMENT_COST : ELEMENT_COST),
                       cell))
        return;

    Cell *items = arena_take(reading->arena, count * sizeof *items);
    *cell = cell_of_list(items, count);
    ArrayMetaState layout = {
        .typlen = element->length, .typbyval = element->by_value, .typalign = element->alignment};
    ArrayIterator iterator = array_create_iterator(array, 0, &layout);
    Datum value;
    for (bool is_null; cell->state == CELL_VALUE && array_iterate(iterator, &value, &is_null);
         items++) {
        CHECK_FOR_INTERRUPTS();
        items->state = CELL_NULL;
        if (!is_null)
            datum_read(element, value, items, reading);
        if (items->state == CELL_UNREADABLE)
            *cell = *items;
    }
}

bool reading_spend(Reading *reading, size_t size, Cell *cell)
{
    if (size <= reading->size_left) {
        reading->size_left -= size;
        return true;
    }
    *cell = (Cell){CELL_UNREADABLE,
                   .reason = "it takes the change past the limit of 512 MiB. Leave the column "
                             "out with column.exclude.list, or set "
                             "event.converting.failure.handling.mode=warn to send NULL"};
    return false;
}

/* Readers of lists account for their items themselves. */
static size_t written_size(ColumnType type, const Cell *cell, bool is_for_json)
{
    enum { WORTH_A_SCAN = 64 * 1024 };
    switch (type) {
    case COLUMN_DECIMAL:
        return (size_t)cell->decimal.count + (size_t)cell->decimal.scale;
    case COLUMN_GEOMETRY:
    case COLUMN_GEOGRAPHY:
        return cell->geometry.wkb.length;
    case COLUMN_FLOAT_VECTOR:
        return cell->bytes.length / sizeof(float) * 2 * sizeof(Cell);
    case COLUMN_DOUBLE_VECTOR:
        return cell->list.count * 2 * sizeof(Cell);
    case COLUMN_BOOLEAN:
    case COLUMN_SPARSE_VECTOR:
    case COLUMN_TEXT_MAP:
    case COLUMN_ARRAY:
        return 0;
    case COLUMN_BINARY:
    case COLUMN_BITS:
    case COLUMN_UNKNOWN:
        return cell->bytes.length;
    default:
        return is_for_json && cell->bytes.length > WORTH_A_SCAN ? json_string_size(cell->bytes)
                                                                : cell->bytes.length;
    }
}

static void read_varlena(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    const char *stored = DatumGetPointer(datum);
    if (VARATT_IS_EXTERNAL_ONDISK(stored) && !reading->may_fetch) {
        cell->state = CELL_UNAVAILABLE;
        return;
    }
    bool is_packed = VARATT_IS_COMPRESSED(stored) || VARATT_IS_EXTERNAL(stored);
    if (is_packed && toast_raw_datum_size(datum) > reading->size_left) {
        reading_spend(reading, SIZE_MAX, cell);
        return;
    }
    reader->read(reader, datum, cell, reading);
    if (cell->state == CELL_VALUE)
        reading_spend(reading, written_size(reader->type, cell, reading->is_for_json), cell);
}

void datum_read(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    (reader->length == -1 ? read_varlena : reader->read)(reader, datum, cell, reading);
}
