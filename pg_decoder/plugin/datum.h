/* Stored values to cells. */
#pragma once

#include "postgres.h"

#include "fmgr.h"

#include "core/table.h"

typedef struct DatumReader DatumReader;
/* In place, because copying a cell that was just written stalls the processor. */
typedef void ReadDatum(DatumReader *reader, Datum datum, Cell *cell, Arena *arena);

struct DatumReader {
    ReadDatum *read;
    bool is_varlena;
    bool takes_default; /* Debezium puts the defaults of only some types in a schema */
    int32 money_scale;
    FmgrInfo output; /* for types that are read as text */
};

/* Sets the column's type, precision and scale. `type` is not a domain. The reader lives as long as
 * the current memory context. */
void datum_reader_init(DatumReader *reader, Oid type, int32 typmod, Column *column);

/* Never reads a table: a value that is only in TOAST is CELL_UNAVAILABLE. The cell may point into
 * the datum, the arena and the current memory context. */
void datum_read(DatumReader *reader, Datum datum, Cell *cell, Arena *arena);
