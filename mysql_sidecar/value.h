/* Stored values to cells. */
#pragma once

#include "charsets.h"
#include "core/table.h"
#include "table_map.h"

typedef struct ValueReader ValueReader;

/* `stored` is the value without its length. In place, because copying a cell that was just written
 * stalls the processor. */
typedef void ReadValue(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena);

struct ValueReader {
    const LoggedColumn *logged;
    ReadValue *read;
    Charset *charset;
    Cell *labels; /* in UTF-8 */
};

/* Sets the column's type and what goes with it. `declared` is the catalog's type, or empty where
 * that is not known. Returns NULL, or why the column cannot be read and what to do. */
const char *value_reader_init(Arena *arena, ValueReader *reader, const LoggedColumn *logged,
                              const char *declared, const Charsets *charsets, Column *column);

/* A SELECT gives these two as they are stored. They need no reader. */
ReadValue value_read_bits;
ReadValue value_read_geometry;

/* A JSON column's new value, from its old one and the edits. */
void value_read_edited(Bytes before, Bytes edits, Cell *cell, Arena *arena);
