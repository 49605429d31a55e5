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
    COLUMN_PRINTED,         /* bytes: the text form of a value that is not text, such as a range */
    COLUMN_LABEL_PATH,      /* bytes */
    COLUMN_LEXEMES,         /* bytes */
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
    COLUMN_ZONED_TIME,      /* zoned_time */
    COLUMN_TIMESTAMP,       /* instant: the wall clock, read as UTC */
    COLUMN_ZONED_TIMESTAMP, /* instant */
    COLUMN_INTERVAL,        /* period */
    COLUMN_POINT,           /* geometry */
    COLUMN_GEOMETRY,        /* geometry */
    COLUMN_GEOGRAPHY,       /* geometry */
    COLUMN_CIRCLE,          /* fields: x, y and the radius, as reals */
    COLUMN_LINE,            /* fields: a, b and c, as reals */
    COLUMN_FLOAT_VECTOR,    /* bytes: four for each float, the lowest first */
    COLUMN_DOUBLE_VECTOR,   /* list: reals */
    COLUMN_SPARSE_VECTOR,   /* fields: the dimensions, and a list of indexes from 1 and reals */
    COLUMN_TEXT_MAP,        /* list: each key's bytes, then its value's or NULL */
    COLUMN_ARRAY,           /* list: cells of the column's `element` */
    COLUMN_UNKNOWN,         /* bytes: the database's text form */
} ColumnType;

typedef enum DefaultKind {
    DEFAULT_NONE,
    DEFAULT_LITERAL,
    DEFAULT_COMPUTED, /* the schema gets a stand-in, such as zero */
} DefaultKind;

enum { NOT_DECLARED = -1 };

/* A column's type as Debezium sees it in the catalog. */
typedef struct DeclaredType {
    const char *name; /* in upper case */
    int64_t length;   /* or NOT_DECLARED, like `scale` */
    int64_t scale;
    const char *comment; /* the column's, or NULL */
    const char *charset; /* of MySQL's text, or NULL */
} DeclaredType;

/* What one of the `converters` makes of a column. */
typedef enum Conversion {
    CONVERSION_NONE,
    CONVERSION_BOOLEAN,
    CONVERSION_ZERO_OR_ONE,
    CONVERSION_DOUBLE,
    CONVERSION_FLOAT,
    CONVERSION_STRING,
    CONVERSION_ZERO_DATE,
} Conversion;

typedef struct Column {
    const char *name;
    ColumnType type;
    bool nullable;
    bool is_duration; /* a time that may be negative or pass a day */
    bool is_unknown_to_debezium;
    bool has_debezium_placeholder; /* of an element: Debezium can mark its array as unavailable */
    int32_t precision;             /* of a decimal, where 0 is unconstrained; or a number of bits */
    int32_t scale;                 /* digits after the point, of a decimal or of seconds */
    const char *const *labels;
    size_t label_count;
    Conversion conversion;
    DefaultKind default_kind;
    Cell default_value;
    DeclaredType declared;
    const struct Column *element;
    const Cell *zero; /* what stands for a value that is left out, where a zeroed cell does not */
    const Cell *fallback; /* for a zero date, with CONVERSION_ZERO_DATE */
} Column;

typedef struct Table {
    const char *database;
    const char *schema; /* the level above the table, which its topic is named after */
    const char *name;
    const Column *columns;
    size_t column_count;
    const size_t *key; /* indexes into `columns`, in key order */
    size_t key_count;
    bool is_outline; /* only names are known, and the types are made up */
} Table;
