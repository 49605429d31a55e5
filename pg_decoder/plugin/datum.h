/* Stored values to cells. */
#pragma once

#include "postgres.h"

#include "fmgr.h"

#include "core/table.h"

/* The reading of one change. A small stored value can unpack to enough to have the server killed,
 * so one that does not fit in `size_left` is unreadable. */
typedef struct Reading {
    Arena *arena;
    size_t size_left;
    bool is_for_json;
    bool may_fetch; /* a snapshot may read TOAST; decoding finds it long gone */
} Reading;

typedef struct DatumReader DatumReader;
/* In place, because copying a cell that was just written stalls the processor. */
typedef void ReadDatum(DatumReader *reader, Datum datum, Cell *cell, Reading *reading);

struct DatumReader {
    ReadDatum *read;
    ColumnType type;
    int16 length; /* as in pg_type, like the next two */
    bool by_value;
    char alignment;
    bool takes_default; /* Debezium puts the defaults of only some types in a schema */
    int32 money_scale;
    FmgrInfo output; /* the type's own function, for text or for the binary protocol */
    DatumReader *element;
};

/* A value that is only in TOAST is CELL_UNAVAILABLE, unless it may be fetched. The cell may point
 * into the datum, the arena and the current memory context. */
void datum_read(DatumReader *reader, Datum datum, Cell *cell, Reading *reading);

/* Takes `size` off what is left. If that is too little, it makes the cell unreadable. */
bool reading_spend(Reading *reading, size_t size, Cell *cell);

ReadDatum read_boolean, read_int16, read_int32, read_int64, read_oid, read_float32, read_float64;
ReadDatum read_numeric, read_money, read_text, read_bytes, read_uuid, read_jsonb, read_enum;
ReadDatum read_date, read_zoned_time, read_timestamp, read_interval, read_bit, read_bits;
ReadDatum read_printed, read_array;
