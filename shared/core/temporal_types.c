#include "core/temporal_types.h"

static const TemporalType TEMPORAL_TYPES[] = {
    {COLUMN_DATE, UNIT_CONNECT, CONNECT_TYPE("Date"), SCHEMA_INT32, 0},
    {COLUMN_DATE, UNIT_MILLIS, DEBEZIUM_TIME_TYPE("Date"), SCHEMA_INT32, 0},
    {COLUMN_DATE, UNIT_TEXT, DEBEZIUM_TIME_TYPE("IsoDate"), SCHEMA_STRING, 0},
    {COLUMN_TIME, UNIT_CONNECT, CONNECT_TYPE("Time"), SCHEMA_INT32, 1000},
    {COLUMN_TIME, UNIT_MILLIS, DEBEZIUM_TIME_TYPE("Time"), SCHEMA_INT32, 1000},
    {COLUMN_TIME, UNIT_MICROS, DEBEZIUM_TIME_TYPE("MicroTime"), SCHEMA_INT64, 1000000},
    {COLUMN_TIME, UNIT_NANOS, DEBEZIUM_TIME_TYPE("NanoTime"), SCHEMA_INT64, 1000000000},
    {COLUMN_TIME, UNIT_TEXT, DEBEZIUM_TIME_TYPE("IsoTime"), SCHEMA_STRING, 0},
    {COLUMN_TIMESTAMP, UNIT_CONNECT, CONNECT_TYPE("Timestamp"), SCHEMA_INT64, 1000},
    {COLUMN_TIMESTAMP, UNIT_MILLIS, DEBEZIUM_TIME_TYPE("Timestamp"), SCHEMA_INT64, 1000},
    {COLUMN_TIMESTAMP, UNIT_MICROS, DEBEZIUM_TIME_TYPE("MicroTimestamp"), SCHEMA_INT64, 1000000},
    {COLUMN_TIMESTAMP, UNIT_NANOS, DEBEZIUM_TIME_TYPE("NanoTimestamp"), SCHEMA_INT64, 1000000000},
    {COLUMN_TIMESTAMP, UNIT_TEXT, DEBEZIUM_TIME_TYPE("IsoTimestamp"), SCHEMA_STRING, 0},
    {COLUMN_ZONED_TIME, UNIT_CONNECT, DEBEZIUM_TIME_TYPE("ZonedTime"), SCHEMA_STRING, 0},
    {COLUMN_ZONED_TIMESTAMP, UNIT_CONNECT, DEBEZIUM_TIME_TYPE("ZonedTimestamp"), SCHEMA_STRING, 0},
    {COLUMN_INTERVAL, UNIT_CONNECT, DEBEZIUM_TIME_TYPE("MicroDuration"), SCHEMA_INT64, 1000000},
    {COLUMN_INTERVAL, UNIT_TEXT, DEBEZIUM_TIME_TYPE("Interval"), SCHEMA_STRING, 0},
};

const TemporalType *temporal_type_for(ColumnType column_type, TemporalUnit unit)
{
    const TemporalType *found = NULL;
    for (size_t i = 0; i < COUNT_OF(TEMPORAL_TYPES); i++)
        if (TEMPORAL_TYPES[i].column_type == column_type && TEMPORAL_TYPES[i].least_unit <= unit)
            found = &TEMPORAL_TYPES[i];
    return found;
}

const TemporalType *temporal_type_of(const Schema *schema)
{
    for (size_t i = 0; i < COUNT_OF(TEMPORAL_TYPES); i++)
        if (schema->type == TEMPORAL_TYPES[i].schema_type &&
            schema_is_named(schema, TEMPORAL_TYPES[i].name))
            return &TEMPORAL_TYPES[i];
    return NULL;
}

int64_t timestamp_infinity(CellState sign, int64_t per_second)
{
    if (per_second >= MICROS_PER_SECOND)
        return sign == CELL_INFINITY ? INT64_MAX : INT64_MIN;
    return sign == CELL_INFINITY ? TIMESTAMP_INFINITY_MILLIS : TIMESTAMP_MINUS_INFINITY_MILLIS;
}
