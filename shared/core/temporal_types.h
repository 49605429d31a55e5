/* The schemas that dates and times can have. Mappings choose among them; `cat --readable` reads
 * them back. */
#pragma once

#include "core/schema.h"
#include "core/table.h"

/* Debezium's markers for infinity. */
#define DATE_INFINITY 2146033979
#define DATE_MINUS_INFINITY (-2147472691)
#define TIMESTAMP_INFINITY_MILLIS INT64_C(9223372036825200000)
#define TIMESTAMP_MINUS_INFINITY_MILLIS INT64_C(-9223372036832400000)

typedef enum TemporalUnit {
    UNIT_CONNECT, /* Kafka Connect's own types: days or milliseconds */
    UNIT_MILLIS,
    UNIT_MICROS,
    UNIT_NANOS,
    UNIT_TEXT,
} TemporalUnit;

typedef struct TemporalType {
    ColumnType column_type;
    TemporalUnit least_unit; /* it serves from this unit up to the next entry's */
    const char *name;
    SchemaType schema_type;
    int64_t per_second; /* 0 for days and text */
} TemporalType;

const TemporalType *temporal_type_for(ColumnType column_type, TemporalUnit unit);

/* NULL if `schema` is not a date or time. */
const TemporalType *temporal_type_of(const Schema *schema);

int64_t timestamp_infinity(CellState sign, int64_t per_second);
