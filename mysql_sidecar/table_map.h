/* A Table_map event: all that the log itself says of a table, at the moment of its rows. */
#pragma once

#include "event.h"

typedef enum LoggedType {
    LOGGED_TINY = 1,
    LOGGED_SHORT = 2,
    LOGGED_LONG = 3,
    LOGGED_FLOAT = 4,
    LOGGED_DOUBLE = 5,
    LOGGED_OLD_TIMESTAMP = 7,
    LOGGED_LONGLONG = 8,
    LOGGED_INT24 = 9,
    LOGGED_DATE = 10,
    LOGGED_OLD_TIME = 11,
    LOGGED_OLD_DATETIME = 12,
    LOGGED_YEAR = 13,
    LOGGED_VARCHAR = 15,
    LOGGED_BIT = 16,
    LOGGED_TIMESTAMP = 17,
    LOGGED_DATETIME = 18,
    LOGGED_TIME = 19,
    LOGGED_BLOB_COMPRESSED = 140,
    LOGGED_VARCHAR_COMPRESSED = 141,
    LOGGED_VECTOR = 242,
    LOGGED_JSON = 245,
    LOGGED_DECIMAL = 246,
    LOGGED_ENUM = 247,
    LOGGED_SET = 248,
    LOGGED_BLOB = 252,
    LOGGED_STRING = 254,
    LOGGED_GEOMETRY = 255,
} LoggedType;

typedef struct LoggedColumn {
    const char *name;
    LoggedType type;
    bool nullable;
    bool is_unsigned;
    bool is_point;
    bool is_large;        /* of the kind that NOBLOB leaves out */
    uint32_t size;        /* of a value; of a CHAR, a VARCHAR or their kin, the most */
    uint32_t prefix_size; /* of the length before each value, or 0 where `size` holds */
    int32_t precision;    /* of a decimal, or a number of bits */
    int32_t scale;
    uint64_t collation;
    Bytes *labels; /* in the column's character set */
    size_t label_count;
} LoggedColumn;

/* The stored form of a value that is not NULL, from the front of a row. */
static inline Bytes logged_value_take(const LoggedColumn *column, Cursor *row)
{
    return cursor_take(row, column->prefix_size ? cursor_number(row, column->prefix_size)
                                                : column->size);
}

typedef struct TableMap {
    LoggedColumn *columns;
    size_t column_count;
    size_t *key;
    size_t key_count;
} TableMap;

/* The start of the body, which is all that an uncaptured table needs. */
typedef struct TableMapHeader {
    uint64_t id;
    Bytes database;
    Bytes table;
    Bytes definition; /* the rest */
} TableMapHeader;

bool table_map_parse_header(Bytes body, TableMapHeader *header);

/* Returns NULL, or what is wrong and what to do. */
const char *table_map_parse(Arena *arena, Bytes definition, bool is_mariadb, TableMap *map);
