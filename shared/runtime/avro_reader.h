/* Avro keys and values back to cells, through avro-c. */
#pragma once

#include "core/error.h"
#include "core/schema.h"

typedef struct AvroReader AvroReader;

/* `schema_text` is one that Rowcast wrote. */
AvroReader *avro_reader_new(Bytes schema_text, Error *error);
void avro_reader_delete(AvroReader *reader);

/* With names, optionality and scales, but no defaults. */
const Schema *avro_reader_schema(const AvroReader *reader);

/* Takes from the front of `in` what avro_reader_decode() is given. False if it does not fit. */
bool avro_reader_take(const AvroReader *reader, Bytes *in, Bytes *datum);

/* The value points into `scratch`, and into the reader until its next use. */
bool avro_reader_decode(AvroReader *reader, Bytes datum, Arena *scratch, Cell *value, Error *error);
