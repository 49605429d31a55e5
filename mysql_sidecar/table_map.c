#include "table_map.h"

#include "core/utf8.h"
#include "stored_number.h"

enum { COLUMN_COUNT_MAX = 4096 + 64 };

static const char MALFORMED_MAP[] = "its description in the log is malformed";

/* The optional fields list only the columns of one class each. */
typedef enum Class {
    CLASS_NUMBER = 1,
    CLASS_TEXT = 2,
    CLASS_ENUM = 4,
    CLASS_SET = 8,
    CLASS_GEOMETRY = 16
} Class;

typedef enum Field {
    FIELD_SIGNEDNESS = 1,
    FIELD_DEFAULT_CHARSET,
    FIELD_COLUMN_CHARSETS,
    FIELD_NAMES,
    FIELD_SET_LABELS,
    FIELD_ENUM_LABELS,
    FIELD_GEOMETRY_TYPES,
    FIELD_KEY,
    FIELD_KEY_WITH_PREFIXES,
    FIELD_LABEL_DEFAULT_CHARSET,
    FIELD_LABEL_CHARSETS,
} Field;

typedef struct MapParser {
    Arena *arena;
    TableMap *map;
    unsigned *classes;
} MapParser;

bool table_map_parse_header(Bytes body, TableMapHeader *header)
{
    Cursor cursor = cursor_on(body);
    header->id = cursor_number(&cursor, 6);
    cursor_take(&cursor, 2);
    header->database = cursor_packed_bytes(&cursor);
    cursor_take(&cursor, 1);
    header->table = cursor_packed_bytes(&cursor);
    cursor_take(&cursor, 1);
    header->definition = cursor.rest;
    return !cursor.failed;
}

/* The first byte is the real type, with two bits of a long CHAR's length folded in. */
static unsigned parse_string(Cursor *details, LoggedColumn *column)
{
    unsigned first = cursor_byte(details);
    column->size = cursor_byte(details) | (~first & 0x30) << 4;
    column->type = (LoggedType)(first | 0x30);
    if (column->type == LOGGED_STRING) {
        column->prefix_size = column->size > UINT8_MAX ? 2 : 1;
        return CLASS_TEXT;
    }
    details->failed |= column->size == 0 || column->size > 8 ||
                       (column->type != LOGGED_ENUM && column->type != LOGGED_SET);
    return column->type == LOGGED_ENUM ? CLASS_ENUM : CLASS_SET;
}

static unsigned parse_large(Cursor *details, LoggedColumn *column, bool is_mariadb)
{
    column->is_large = true;
    column->prefix_size = cursor_byte(details);
    details->failed |= column->prefix_size == 0 || column->prefix_size > 4;
    if (column->type == LOGGED_GEOMETRY)
        return CLASS_GEOMETRY | (is_mariadb ? CLASS_TEXT : 0);
    return column->type == LOGGED_JSON ? 0 : CLASS_TEXT;
}

/* Returns the column's classes. An unknown type is left with no size. */
static unsigned parse_details(Cursor *details, LoggedColumn *column, bool is_mariadb)
{
    static const uint8_t sizes[] = {
        [LOGGED_TINY] = 1,      [LOGGED_SHORT] = 2,        [LOGGED_LONG] = 4,
        [LOGGED_FLOAT] = 4,     [LOGGED_DOUBLE] = 8,       [LOGGED_OLD_TIMESTAMP] = 4,
        [LOGGED_LONGLONG] = 8,  [LOGGED_INT24] = 3,        [LOGGED_DATE] = 3,
        [LOGGED_OLD_TIME] = 3,  [LOGGED_OLD_DATETIME] = 8, [LOGGED_YEAR] = 1,
        [LOGGED_TIMESTAMP] = 4, [LOGGED_DATETIME] = 5,     [LOGGED_TIME] = 3,
    };
    column->size = column->type < sizeof sizes ? sizes[column->type] : 0;
    switch (column->type) {
    case LOGGED_FLOAT:
    case LOGGED_DOUBLE:
        cursor_take(details, 1);
        return CLASS_NUMBER;
    case LOGGED_TINY:
    case LOGGED_SHORT:
    case LOGGED_INT24:
    case LOGGED_LONG:
    case LOGGED_LONGLONG:
    case LOGGED_YEAR:
        return CLASS_NUMBER;
    case LOGGED_DECIMAL:
        column->precision = (int32_t)cursor_byte(details);
        column->scale = (int32_t)cursor_byte(details);
        column->size = stored_decimal_size(column->precision, column->scale);
        return CLASS_NUMBER;
    case LOGGED_TIMESTAMP:
    case LOGGED_DATETIME:
    case LOGGED_TIME:
        column->scale = (int32_t)cursor_byte(details);
        column->size += (uint32_t)(column->scale + 1) / 2;
        details->failed |= column->scale > 6;
        return 0;
    case LOGGED_BIT:
        column->precision = (int32_t)cursor_byte(details);
        column->precision += (int32_t)cursor_byte(details) * 8;
        column->size = (uint32_t)(column->precision + 7) / 8;
        return 0;
    case LOGGED_VARCHAR:
    case LOGGED_VARCHAR_COMPRESSED:
        column->size = (uint32_t)cursor_number(details, 2);
        column->prefix_size = column->size > UINT8_MAX ? 2 : 1;
        return CLASS_TEXT;
    case LOGGED_STRING:
        return parse_string(details, column);
    case LOGGED_BLOB:
    case LOGGED_BLOB_COMPRESSED:
    case LOGGED_JSON:
    case LOGGED_GEOMETRY:
    case LOGGED_VECTOR:
        return parse_large(details, column, is_mariadb);
    default:
        return 0;
    }
}

static void parse_labels(Arena *arena, Cursor *field, LoggedColumn *column)
{
    uint64_t count = cursor_packed(field);
    while (column->label_count < count && !field->failed)
        *ARENA_PUSH(arena, column->labels, column->label_count) = cursor_packed_bytes(field);
}

/* A default, then for each exception its index among the class's columns and its collation. */
static void parse_default_charset(Cursor *field, LoggedColumn **columns, size_t count)
{
    uint64_t usual = cursor_packed(field);
    for (size_t i = 0; i < count; i++)
        columns[i]->collation = usual;
    while (field->rest.length > 0) {
        uint64_t index = cursor_packed(field);
        uint64_t collation = cursor_packed(field);
        field->failed |= index >= count;
        if (index < count)
            columns[index]->collation = collation;
    }
}

static void parse_for_each(MapParser *parser, Field kind, Cursor *field, LoggedColumn **columns,
                           size_t count)
{
    enum { GEOMETRY_POINT = 1 };
    Bytes signs = kind == FIELD_SIGNEDNESS ? cursor_take(field, (count + 7) / 8) : (Bytes){NULL, 0};
    for (size_t i = 0; i < count; i++) {
        if (kind == FIELD_SIGNEDNESS) {
            columns[i]->is_unsigned = bit_is_set(signs, i ^ 7);
        } else if (kind == FIELD_NAMES) {
            Bytes name = cursor_packed_bytes(field);
            field->failed |= !utf8_is_valid(name);
            columns[i]->name = arena_copy(parser->arena, name.data, name.length);
        } else if (kind == FIELD_SET_LABELS || kind == FIELD_ENUM_LABELS) {
            parse_labels(parser->arena, field, columns[i]);
        } else if (kind == FIELD_GEOMETRY_TYPES) {
            columns[i]->is_point = cursor_packed(field) == GEOMETRY_POINT;
        } else {
            columns[i]->collation = cursor_packed(field);
        }
    }
}

static void parse_key(MapParser *parser, Cursor *field, bool with_prefixes)
{
    TableMap *map = parser->map;
    while (field->rest.length > 0) {
        uint64_t column = cursor_packed(field);
        field->failed |= column >= map->column_count;
        *ARENA_PUSH(parser->arena, map->key, map->key_count) = column;
        if (with_prefixes)
            cursor_packed(field);
    }
}

/* A field that is not used up means that we and the server count a class differently. */
static bool parse_field(MapParser *parser, unsigned kind, Cursor field)
{
    static const unsigned classes[] = {
        [FIELD_SIGNEDNESS] = CLASS_NUMBER,
        [FIELD_DEFAULT_CHARSET] = CLASS_TEXT,
        [FIELD_COLUMN_CHARSETS] = CLASS_TEXT,
        [FIELD_SET_LABELS] = CLASS_SET,
        [FIELD_ENUM_LABELS] = CLASS_ENUM,
        [FIELD_GEOMETRY_TYPES] = CLASS_GEOMETRY,
        [FIELD_LABEL_DEFAULT_CHARSET] = CLASS_ENUM | CLASS_SET,
        [FIELD_LABEL_CHARSETS] = CLASS_ENUM | CLASS_SET,
    };
    if (kind == 0 || kind >= COUNT_OF(classes))
        return true;
    LoggedColumn **columns = ARENA_NEW(parser->arena, LoggedColumn *, parser->map->column_count);
    size_t count = 0;
    for (size_t i = 0; i < parser->map->column_count; i++)
        if (kind == FIELD_NAMES || (parser->classes[i] & classes[kind]))
            columns[count++] = &parser->map->columns[i];

    if (kind == FIELD_KEY || kind == FIELD_KEY_WITH_PREFIXES)
        parse_key(parser, &field, kind == FIELD_KEY_WITH_PREFIXES);
    else if (kind == FIELD_DEFAULT_CHARSET || kind == FIELD_LABEL_DEFAULT_CHARSET)
        parse_default_charset(&field, columns, count);
    else
        parse_for_each(parser, (Field)kind, &field, columns, count);
    return !field.failed && field.rest.length == 0;
}

const char *table_map_parse(Arena *arena, Bytes definition, bool is_mariadb, TableMap *map)
{
    Cursor cursor = cursor_on(definition);
    Bytes types = cursor_packed_bytes(&cursor);
    Cursor details = cursor_on(cursor_packed_bytes(&cursor));
    Bytes nullable = cursor_take(&cursor, (types.length + 7) / 8);
    if (cursor.failed || types.length == 0 || types.length > COLUMN_COUNT_MAX)
        return MALFORMED_MAP;

    *map = (TableMap){.columns = ARENA_NEW(arena, LoggedColumn, types.length),
                      .column_count = types.length};
    MapParser parser = {arena, map, ARENA_NEW(arena, unsigned, types.length)};
    for (size_t i = 0; i < map->column_count; i++) {
        LoggedColumn *column = &map->columns[i];
        column->type = (LoggedType)(unsigned char)types.data[i];
        column->nullable = bit_is_set(nullable, i);
        parser.classes[i] = parse_details(&details, column, is_mariadb);
        if (column->size == 0 && column->prefix_size == 0)
            return arena_format(arena,
                                "its column %zu has type %d, which Rowcast does not know. Leave "
                                "the table out with table.exclude.list",
                                i + 1, column->type);
    }
    /* The fields come in any order, and later servers add kinds. */
    for (uint64_t seen = 0; cursor.rest.length > 0;) {
        unsigned kind = cursor_byte(&cursor);
        uint64_t bit = kind <= FIELD_LABEL_CHARSETS ? UINT64_C(1) << kind : 0;
        if ((seen & bit) || !parse_field(&parser, kind, cursor_on(cursor_packed_bytes(&cursor))))
            return MALFORMED_MAP;
        seen |= bit;
    }
    return cursor.failed || details.failed || details.rest.length > 0 ? MALFORMED_MAP : NULL;
}
