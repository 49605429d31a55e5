/* Kafka Connect's data model, which Debezium's events are defined in. */
#pragma once

#include "core/cell.h"

typedef enum SchemaType {
    SCHEMA_BOOLEAN,
    SCHEMA_INT8,
    SCHEMA_INT16,
    SCHEMA_INT32,
    SCHEMA_INT64,
    SCHEMA_FLOAT32,
    SCHEMA_FLOAT64,
    SCHEMA_STRING,
    SCHEMA_BYTES,
    SCHEMA_STRUCT,
    SCHEMA_ARRAY,
    SCHEMA_MAP,
} SchemaType;

typedef struct SchemaParameter {
    const char *name;
    const char *value;
} SchemaParameter;

typedef struct SchemaField {
    const char *name;
    const struct Schema *schema;
} SchemaField;

typedef struct Schema {
    SchemaType type;
    bool optional;
    const char *name; /* NULL if none, like doc and default_value */
    int version;      /* 0 if none */
    const char *doc;
    const Cell *default_value;
    SchemaParameter *parameters;
    size_t parameter_count;
    SchemaField *fields;
    size_t field_count;
    const struct Schema *items; /* of an array, or the values of a map */
    const struct Schema *keys;  /* of a map; NULL for strings */
} Schema;

#define CONNECT_TYPE(name) "org.apache.kafka.connect.data." name
#define DEBEZIUM_DATA_TYPE(name) "io.debezium.data." name
#define DEBEZIUM_TIME_TYPE(name) "io.debezium.time." name
#define DECIMAL_PRECISION_PARAMETER "connect.decimal.precision"

Schema *schema_new(Arena *arena, SchemaType type);

Schema *schema_new_optional(Arena *arena, SchemaType type);

/* One that may be changed and added to. */
Schema *schema_copy(Arena *arena, const Schema *schema);

/* A type with a meaning, such as a date. All that Debezium defines are at version 1. */
Schema *schema_new_named(Arena *arena, SchemaType type, const char *name);

void schema_add_parameter(Arena *arena, Schema *schema, const char *name, const char *value);
void schema_add_field(Arena *arena, Schema *parent, const char *name, const Schema *field);

/* As JsonConverter spells it. */
const char *schema_type_name(SchemaType type);

/* `type` is an integer's. */
bool schema_holds_integer(SchemaType type, int64_t value);

/* The number of fields, if none has that name. */
size_t schema_field_index(const Schema *parent, const char *name);

/* NULL if the schema has no such parameter. */
const char *schema_parameter(const Schema *schema, const char *name);
bool schema_is_named(const Schema *schema, const char *name);

/* Reads the value of a Connect Decimal. */
Decimal schema_read_decimal(Arena *arena, const Schema *schema, const Cell *value);
