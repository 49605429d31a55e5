#include "datum.h"

#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "utils/cash.h"
#include "utils/date.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"

#include "compat.h"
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

static void read_boolean(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = cell_of_integer(DatumGetBool(datum));
}

static void read_int16(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = cell_of_integer(DatumGetInt16(datum));
}

static void read_int32(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = cell_of_integer(DatumGetInt32(datum));
}

static void read_int64(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = cell_of_integer(DatumGetInt64(datum));
}

static void read_oid(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = cell_of_integer(DatumGetObjectId(datum));
}

static void read_float32(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = (Cell){.real = DatumGetFloat4(datum)};
}

static void read_float64(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = (Cell){.real = DatumGetFloat8(datum)};
}

static void read_numeric(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = numeric_to_cell(varlena_bytes(datum), arena);
}

static void read_money(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell =
        (Cell){.decimal = decimal_from_integer(arena, DatumGetCash(datum), reader->money_scale)};
}

static void read_text(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = host_text(varlena_bytes(datum), arena);
}

static void read_bytes(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = cell_of_bytes(varlena_bytes(datum));
}

static void read_uuid(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = cell_of_bytes((Bytes){DatumGetPointer(datum), UUID_LEN});
}

static void read_jsonb(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    Jsonb *document = DatumGetJsonbP(datum);
    StringInfoData text;
    initStringInfo(&text);
    JsonbToCString(&text, &document->root, (int)VARSIZE(document));
    *cell = host_text((Bytes){text.data, (size_t)text.len}, arena);
}

static void read_enum(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    HeapTuple tuple = SearchSysCache1(ENUMOID, datum);
    if (!HeapTupleIsValid(tuple)) {
        *cell = (Cell){CELL_UNREADABLE,
                       .reason = "its label is missing from pg_enum. Set "
                                 "event.converting.failure.handling.mode=warn to send NULL"};
        return;
    }
    const char *label =
        arena_copy_text(arena, NameStr(((Form_pg_enum)GETSTRUCT(tuple))->enumlabel));
    ReleaseSysCache(tuple);
    *cell = host_text(bytes_of_text(label), arena);
}

static void read_date(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    DateADT date = DatumGetDateADT(datum);
    if (DATE_NOT_FINITE(date))
        *cell = cell_of_state(DATE_IS_NOEND(date) ? CELL_INFINITY : CELL_MINUS_INFINITY);
    else
        *cell = cell_of_integer((int64)date + DAYS_FROM_1970_TO_2000);
}

static void read_zoned_time(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    const TimeTzADT *time = DatumGetTimeTzADTP(datum);
    /* 24:00:00 is a value of its own, and stays one where no offset moves it. */
    if (time->zone == 0)
        *cell = cell_of_integer(time->time);
    else
        *cell = cell_of_integer(
            floor_remainder(time->time + time->zone * MICROS_PER_SECOND, MICROS_PER_DAY));
}

static void read_timestamp(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    Timestamp timestamp = DatumGetTimestamp(datum);
    Instant since_2000 = instant_from_micros(timestamp);
    if (TIMESTAMP_NOT_FINITE(timestamp))
        *cell = cell_of_state(TIMESTAMP_IS_NOEND(timestamp) ? CELL_INFINITY : CELL_MINUS_INFINITY);
    else
        *cell = (Cell){.instant = {since_2000.seconds + DAYS_FROM_1970_TO_2000 * SECONDS_PER_DAY,
                                   since_2000.micros}};
}

static void read_interval(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    const Interval *interval = DatumGetIntervalP(datum);
    if (INTERVAL_IS_INFINITE(interval))
        *cell = cell_of_state(interval->month > 0 ? CELL_INFINITY : CELL_MINUS_INFINITY);
    else
        *cell = (Cell){.period = {interval->month, interval->day, interval->time}};
}

static void read_as_text(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    *cell = host_text(bytes_of_text(OutputFunctionCall(&reader->output, datum)), arena);
}

static void read_unknown(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    display_pin_settings();
    read_as_text(reader, datum, cell, arena);
}

typedef struct KnownType {
    Oid oid;
    ColumnType type;
    ReadDatum *read;
    bool takes_default;
} KnownType;

static const KnownType KNOWN_TYPES[] = {
    {BOOLOID, COLUMN_BOOLEAN, read_boolean, true},
    {INT2OID, COLUMN_INT16, read_int16, true},
    {INT4OID, COLUMN_INT32, read_int32, true},
    {INT8OID, COLUMN_INT64, read_int64, true},
    {OIDOID, COLUMN_INT64, read_oid, false},
    {FLOAT4OID, COLUMN_FLOAT32, read_float32, true},
    {FLOAT8OID, COLUMN_FLOAT64, read_float64, true},
    {NUMERICOID, COLUMN_DECIMAL, read_numeric, true},
    {MONEYOID, COLUMN_MONEY, read_money, false},
    {TEXTOID, COLUMN_TEXT, read_text, true},
    {VARCHAROID, COLUMN_TEXT, read_text, true},
    {BPCHAROID, COLUMN_TEXT, read_text, true},
    {NAMEOID, COLUMN_TEXT, read_as_text, false},
    {CHAROID, COLUMN_TEXT, read_as_text, false},
    {BYTEAOID, COLUMN_BINARY, read_bytes, false},
    {UUIDOID, COLUMN_UUID, read_uuid, true},
    {JSONOID, COLUMN_JSON, read_text, true},
    {JSONBOID, COLUMN_JSON, read_jsonb, true},
    {XMLOID, COLUMN_XML, read_as_text, true}, /* the server rewrites the XML declaration */
    {ANYENUMOID, COLUMN_ENUM, read_enum, true},
    {DATEOID, COLUMN_DATE, read_date, true},
    {TIMEOID, COLUMN_TIME, read_int64, true},
    {TIMETZOID, COLUMN_ZONED_TIME, read_zoned_time, false},
    {TIMESTAMPOID, COLUMN_TIMESTAMP, read_timestamp, true},
    {TIMESTAMPTZOID, COLUMN_ZONED_TIMESTAMP, read_timestamp, true},
    {INTERVALOID, COLUMN_INTERVAL, read_interval, true},
};

static KnownType find_type(Oid type)
{
    Oid sought = type_is_enum(type) ? ANYENUMOID : type;
    for (size_t i = 0; i < COUNT_OF(KNOWN_TYPES); i++)
        if (KNOWN_TYPES[i].oid == sought)
            return KNOWN_TYPES[i];
    return (KnownType){type, COLUMN_UNKNOWN, read_unknown, false};
}

void datum_reader_init(DatumReader *reader, Oid type, int32 typmod, Column *column)
{
    KnownType known = find_type(type);
    Oid output;
    *reader = (DatumReader){.read = known.read, .takes_default = known.takes_default};
    getTypeOutputInfo(type, &output, &reader->is_varlena);
    if (known.read == read_as_text || known.read == read_unknown)
        fmgr_info(output, &reader->output);

    column->type = known.type;
    if (known.type == COLUMN_DECIMAL)
        numeric_read_typmod(typmod, column);
    else if (known.type == COLUMN_MONEY)
        column->scale = reader->money_scale = display_money_scale();
    else if (known.type == COLUMN_TIME || known.read == read_timestamp)
        column->scale =
            typmod >= 0 && typmod < MAX_TIMESTAMP_PRECISION ? typmod : MAX_TIMESTAMP_PRECISION;
}

void datum_read(DatumReader *reader, Datum datum, Cell *cell, Arena *arena)
{
    if (reader->is_varlena && VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(datum)))
        cell->state = CELL_UNAVAILABLE;
    else
        reader->read(reader, datum, cell, arena);
}
