#include "declaration.h"

#include "core/digits.h"
#include "core/utf8.h"
#include "tokenizer.h"

#include <ctype.h>
#include <stdlib.h>

/* From java.sql.Types. */
enum {
    JDBC_CHAR = 1,
    JDBC_VARCHAR = 12,
    JDBC_OTHER = 1111,
    JDBC_BINARY = -2,
    JDBC_VARBINARY = -3,
    JDBC_BLOB = 2004
};

typedef struct TypeFacts {
    const char *names;
    LoggedType logged_type;
    uint32_t size;
    int32_t jdbc_type;
    int signed_width; /* the display widths that MariaDB shows where none was declared */
    int unsigned_width;
} TypeFacts;

static const TypeFacts TYPES[] = {
    {"tinyint", LOGGED_TINY, 1, -6, 4, 3},
    {"smallint", LOGGED_SHORT, 2, 5, 6, 5},
    {"mediumint", LOGGED_INT24, 3, 4, 9, 8},
    {"int", LOGGED_LONG, 4, 4, 11, 10},
    {"bigint", LOGGED_LONGLONG, 8, -5, 20, 20},
    {"year", LOGGED_YEAR, 1, 4, 4, 4},
    {"float", LOGGED_FLOAT, 0, 6, 0, 0},
    {"double", LOGGED_DOUBLE, 0, 8, 0, 0},
    {"decimal", LOGGED_DECIMAL, 0, 3, 0, 0},
    {"bit", LOGGED_BIT, 0, -7, 0, 0},
    {"char", LOGGED_STRING, 0, JDBC_CHAR, 0, 0},
    {"enum", LOGGED_ENUM, 0, JDBC_CHAR, 0, 0},
    {"set", LOGGED_SET, 0, JDBC_CHAR, 0, 0},
    {"varchar tinytext text mediumtext longtext", LOGGED_VARCHAR, 0, JDBC_VARCHAR, 0, 0},
    {"binary", LOGGED_STRING, 0, JDBC_BINARY, 0, 0},
    {"varbinary", LOGGED_VARCHAR, 0, JDBC_VARBINARY, 0, 0},
    {"tinyblob blob mediumblob longblob", LOGGED_BLOB, 0, JDBC_BLOB, 0, 0},
    {"date", LOGGED_DATE, 0, 91, 0, 0},
    {"time", LOGGED_TIME, 0, 92, 0, 0},
    {"datetime", LOGGED_DATETIME, 0, 93, 0, 0},
    {"timestamp", LOGGED_TIMESTAMP, 0, 2014, 0, 0},
    {"json", LOGGED_JSON, 0, JDBC_OTHER, 0, 0},
    {"vector", LOGGED_VECTOR, 0, JDBC_OTHER, 0, 0},
    {"uuid inet6", LOGGED_STRING, 16, JDBC_OTHER, 0, 0},
    {"inet4", LOGGED_STRING, 4, JDBC_OTHER, 0, 0},
};

static TypeFacts facts_of(Token name)
{
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (token_is(name, TYPES[i].names))
            return TYPES[i];
    return (TypeFacts){.logged_type = LOGGED_GEOMETRY, .jdbc_type = JDBC_OTHER};
}

static void put_upper(ByteBuffer *out, Bytes word)
{
    for (size_t i = 0; i < word.length; i++)
        buffer_put_byte(out, (char)toupper((unsigned char)word.data[i]));
}

static void read_arguments(Arena *arena, Tokenizer *words, DeclaredColumn *column)
{
    for (; words->depth > 0; tokenizer_advance(words)) {
        Bytes text = words->token.text;
        if (words->token.kind == TOKEN_END)
            return;
        if (words->token.kind == TOKEN_STRING)
            *ARENA_PUSH(arena, column->labels, column->label_count) =
                arena_copy(arena, text.data, text.length);
        else if (words->token.kind == TOKEN_WORD && isdigit((unsigned char)*text.data))
            *(column->type.length == NOT_DECLARED ? &column->type.length : &column->type.scale) =
                strtol(text.data, NULL, 10);
    }
}

static const char *default_expression(Arena *arena, const DescribedColumn *described,
                                      int32_t jdbc_type)
{
    Bytes bytes;
    if (described->defaults_to_now)
        return "1970-01-01 00:00:00";
    bool is_binary =
        jdbc_type == JDBC_BINARY || jdbc_type == JDBC_VARBINARY || jdbc_type == JDBC_BLOB;
    if (!is_binary || !described->default_text ||
        !bytes_from_hex(arena, described->default_text, &bytes))
        return described->default_text;
    return utf8_is_valid(bytes) && strlen(bytes.data) == bytes.length
               ? bytes.data
               : arena_format(arena, "0x%s", described->default_text);
}

static int64_t length_of_labels(LoggedType type, size_t count)
{
    return type == LOGGED_SET ? (int64_t)count * 2 - 1 : 1;
}

static DeclaredColumn declare(Arena *arena, const DescribedColumn *described, Dialect dialect)
{
    Tokenizer words = tokenizer_on(bytes_of_text(described->type), 0);
    Token name = words.token;
    TypeFacts facts = facts_of(name);
    DeclaredColumn column = {
        .name = described->name,
        .type = {.length = NOT_DECLARED,
                 .scale = NOT_DECLARED,
                 .comment = dialect.has_comments ? described->comment : NULL,
                 .charset = described->charset},
        .default_expression = default_expression(arena, described, facts.jdbc_type),
        .jdbc_type = facts.jdbc_type,
        .optional = described->nullable,
        .generated =
            described->auto_increments || (described->updates_to_now && !dialect.is_mariadb),
    };
    tokenizer_advance(&words);
    if (tokenizer_accept(&words, "("))
        read_arguments(arena, &words, &column);
    if (column.label_count > 0)
        column.type.length = length_of_labels(facts.logged_type, column.label_count);

    ByteBuffer type_name = {.allocator = arena->allocator};
    put_upper(&type_name, name.text);
    for (; token_is(words.token, "unsigned zerofill"); tokenizer_advance(&words)) {
        buffer_put_byte(&type_name, ' ');
        put_upper(&type_name, words.token.text);
    }
    column.type.name = buffer_move_to(&type_name, arena).data;
    return column;
}

static int implied_width(TypeFacts facts, bool is_unsigned)
{
    return is_unsigned ? facts.unsigned_width : facts.signed_width;
}

/* A schema change repeats the DDL, which seldom has these two spellings of the catalog. */
static DeclaredColumn declare_as_ddl(Arena *arena, const DescribedColumn *described,
                                     Dialect dialect)
{
    DeclaredColumn column = declare(arena, described, dialect);
    int width = implied_width(facts_of(tokenizer_on(bytes_of_text(described->type), 0).token),
                              strstr(column.type.name, "UNSIGNED") != NULL);
    if (dialect.is_mariadb && width && column.type.length == width)
        column.type.length = NOT_DECLARED;
    if (strcmp(column.type.name, "GEOMCOLLECTION") == 0)
        column.type.name = "GEOMETRYCOLLECTION";
    return column;
}

DeclaredTable declaration_of(Arena *arena, const Description *description, Dialect dialect)
{
    DeclaredTable table = {
        description->charset,      description->key,
        description->key_count,    ARENA_NEW(arena, DeclaredColumn, description->column_count),
        description->column_count, dialect.has_comments ? description->comment : NULL};
    for (size_t i = 0; i < table.column_count; i++)
        table.columns[i] = declare_as_ddl(arena, &description->columns[i], dialect);
    return table;
}

static const char *spell_string(Arena *arena, const LoggedColumn *logged, const Charset *charset)
{
    static const char *const sizes[] = {[1] = "tiny", [2] = "", [3] = "medium", [4] = "long"};
    bool is_binary = charset_is_binary(charset);
    if (logged->is_large)
        return arena_format(arena, "%s%s", sizes[logged->prefix_size], is_binary ? "blob" : "text");
    size_t size = logged->size - (logged->type == LOGGED_VARCHAR_COMPRESSED);
    return arena_format(arena, "%s%s(%zu)", logged->type == LOGGED_STRING ? "" : "var",
                        is_binary ? "binary" : "char", size / charset_longest_character(charset));
}

/* As the catalog would, but for declared display widths and the kinds of shape. */
static const char *spell(Arena *arena, const LoggedColumn *logged, const Charset *charset,
                         Dialect dialect)
{
    if (logged->type == LOGGED_GEOMETRY)
        return logged->is_point ? "point" : "geometry";
    const TypeFacts *facts = TYPES;
    while (facts < TYPES + COUNT_OF(TYPES) && facts->logged_type != logged->type)
        facts++;
    if (facts == TYPES + COUNT_OF(TYPES) || logged->type == LOGGED_STRING ||
        logged->type == LOGGED_VARCHAR || logged->type == LOGGED_BLOB)
        return spell_string(arena, logged, charset);
    int64_t length =
        logged->label_count
            ? length_of_labels(logged->type, logged->label_count)
            : logged->precision + logged->scale +
                  (dialect.is_mariadb ? implied_width(*facts, logged->is_unsigned) : 0);
    const char *arguments = logged->type == LOGGED_DECIMAL
                                ? arena_format(arena, "(%d,%d)", logged->precision, logged->scale)
                            : length > 0 ? arena_format(arena, "(%d)", (int)length)
                                         : "";
    return arena_format(arena, "%s%s%s", facts->names, arguments,
                        logged->is_unsigned && logged->type != LOGGED_YEAR ? " unsigned" : "");
}

DeclaredType declaration_of_column(Arena *arena, const DescribedColumn *described,
                                   const LoggedColumn *logged, const Charset *charset,
                                   Dialect dialect)
{
    DescribedColumn column =
        described ? *described : (DescribedColumn){.type = spell(arena, logged, charset, dialect)};
    if (!column.charset && charset && !charset_is_binary(charset))
        column.charset = charset_name(charset);
    return declare(arena, &column, dialect).type;
}

/* A stored description may be damaged, and these numbers size buffers. */
static int32_t within(int64_t declared, int32_t most)
{
    return declared < 0 ? 0 : declared > most ? most : (int32_t)declared;
}

static LoggedColumn as_logged(Arena *arena, const DescribedColumn *described)
{
    enum { UTF8MB4_COLLATION = 45, BINARY_COLLATION = 63, PRECISION_MAX = 65, FRACTION_MAX = 6 };
    DeclaredColumn declared = declare(arena, described, (Dialect){0});
    TypeFacts facts = facts_of(tokenizer_on(bytes_of_text(described->type), 0).token);
    int32_t length = within(declared.type.length, PRECISION_MAX);
    bool is_decimal = facts.logged_type == LOGGED_DECIMAL;
    bool has_fraction = facts.logged_type >= LOGGED_TIMESTAMP && facts.logged_type <= LOGGED_TIME;
    LoggedColumn column = {
        .name = described->name,
        .type = facts.logged_type,
        .nullable = described->nullable,
        .is_unsigned = strstr(declared.type.name, "UNSIGNED") != NULL,
        .is_point = declared_type_is(described->type, "point"),
        .size = facts.size,
        .precision = is_decimal || facts.logged_type == LOGGED_BIT ? length : 0,
        .scale = is_decimal     ? within(declared.type.scale, length)
                 : has_fraction ? within(length, FRACTION_MAX)
                                : 0,
        .collation = facts.jdbc_type == JDBC_CHAR || facts.jdbc_type == JDBC_VARCHAR
                         ? UTF8MB4_COLLATION
                         : BINARY_COLLATION,
    };
    for (size_t i = 0; i < declared.label_count; i++) {
        Bytes label = token_value(arena, (Token){TOKEN_STRING, bytes_of_text(declared.labels[i])});
        *ARENA_PUSH(arena, column.labels, column.label_count) = label;
    }
    return column;
}

TableMap declaration_as_map(Arena *arena, const Description *description)
{
    TableMap map = {.columns = ARENA_NEW(arena, LoggedColumn, description->column_count),
                    .column_count = description->column_count};
    for (size_t i = 0; i < map.column_count; i++)
        map.columns[i] = as_logged(arena, &description->columns[i]);
    return map;
}
