/* How a source describes one version of a table. All text is UTF-8. */
#pragma once

#include "core/cell.h"

/* Each comment names the member of a Cell that holds the value. */
typedef enum ColumnType {
    COLUMN_BOOLEAN,         /* integer */
    COLUMN_INT8,            /* integer */
    COLUMN_INT16,           /* integer */
    COLUMN_INT32,           /* integer */
    COLUMN_INT64,           /* integer */
    COLUMN_UINT64,          /* integer: the same bits */
    COLUMN_FLOAT32,         /* real */
    COLUMN_FLOAT64,         /* real */
    COLUMN_DECIMAL,         /* decimal */
    COLUMN_MONEY,           /* decimal */
    COLUMN_TEXT,            /* bytes */
    COLUMN_JSON,            /* bytes */
    COLUMN_XML,             /* bytes */
    COLUMN_ENUM,            /* bytes: the label */
    COLUMN_SET,             /* bytes: the labels, joined by commas */
    COLUMN_UUID,            /* bytes: 16 */
    COLUMN_BINARY,          /* bytes */
    COLUMN_BITS,            /* bytes: the lowest first */
    COLUMN_YEAR,            /* integer */
    COLUMN_DATE,            /* integer: days since 1970 */
    COLUMN_TIME,            /* integer: microseconds */
    COLUMN_ZONED_TIME,      /* integer: microseconds since midnight UTC */
    COLUMN_TIMESTAMP,       /* instant: the wall clock, read as UTC */
    COLUMN_ZONED_TIMESTAMP, /* instant */
    COLUMN_INTERVAL,        /* period */
    COLUMN_POINT,           /* geometry */
    COLUMN_GEOMETRY,        /* geometry */
    COLUMN_FLOAT_VECTOR,    /* bytes: four for each float, the lowest first */
    COLUMN_UNKNOWN,         /* bytes: the database's text form */
} ColumnType;

typedef enum DefaultKind {
    DEFAULT_NONE,
    DEFAULT_LITERAL,
    DEFAULT_COMPUTED, /* the schema gets a stand-in, such as zero */
} DefaultKind;

typedef struct Column {
    const char *name;
    ColumnType type;
    bool nullable;
    int32_t precision; /* of a decimal, where 0 is unconstrained; or a number of bits */
    int32_t scale;     /* digits after the point, of a decimal or of seconds */
    const char *const *labels;
    size_t label_count;
    DefaultKind default_kind;
    Cell default_value;
} Column;

typedef struct Table {
    const char *database;
    const char *schema; /* the level above the table, which its topic is named after */
    const char *name;
    const Column *columns;
    size_t column_count;
    const size_t *key; /* indexes into `columns`, in key order */
    size_t key_count;
} Table;
