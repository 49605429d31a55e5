/* What a source tells core about itself: its part of an event's `source` block, and the habits of
 * its Debezium connector. */
#pragma once

#include "core/schema.h"

typedef enum SourceFieldKind {
    SOURCE_FIELD_OF_CHANGE, /* Change.source[index] */
    SOURCE_FIELD_OF_MOMENT, /* Moment.source[index] */
    SOURCE_FIELD_SCHEMA,    /* Table.schema */
    SOURCE_FIELD_TABLE,     /* Table.name */
    SOURCE_FIELD_NULL,
} SourceFieldKind;

typedef struct SourceField {
    const char *name;
    Schema schema;
    SourceFieldKind kind;
    size_t index;
} SourceField;

typedef struct Connector {
    const char *name;     /* Debezium's: postgresql, mysql or mariadb */
    SourceField sequence; /* the one common field that each source fills its own way */
    const SourceField *fields;
    size_t field_count;
    bool hidden_key_is_optional; /* a key column that the column lists hide loses NOT NULL and its
                                    default */
} Connector;
