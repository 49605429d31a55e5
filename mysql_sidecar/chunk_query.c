#include "chunk_query.h"

#include "runtime/json.h"
#include "runtime/system.h"
#include "statement.h"
#include "tokenizer.h"

#include <inttypes.h>

/* How a bound's value is written down, so that it compares as the column sorts. */
typedef enum Notation { NOTATION_NONE, NOTATION_NUMBER, NOTATION_HEX, NOTATION_QUOTED } Notation;

static Notation notation_of(const DescribedColumn *column)
{
    Token type = tokenizer_on(bytes_of_text(column->type), 0).token;
    return strcmp(column->type, "year(2)") == 0 ? NOTATION_NONE
           : token_is(type, "tinyint smallint mediumint int bigint decimal year bit enum set")
               ? NOTATION_NUMBER
           : token_is(type, "char varchar binary varbinary")                 ? NOTATION_HEX
           : token_is(type, "date time datetime timestamp uuid inet4 inet6") ? NOTATION_QUOTED
                                                                             : NOTATION_NONE;
}

ChunkKey chunk_query_key(const Chunk *chunk, const Description *description)
{
    const char *const *names = chunk->surrogate_key ? &chunk->surrogate_key : description->key;
    size_t count = chunk->surrogate_key         ? 1
                   : description->key_is_sorted ? description->key_count
                                                : 0;
    ChunkKey key = {ARENA_NEW(chunk->arena, const DescribedColumn *, count), count};
    for (size_t i = 0; i < count; i++) {
        const DescribedColumn *column = key.columns[i] = description_find(description, names[i]);
        if (!column || column->nullable || notation_of(column) == NOTATION_NONE)
            return (ChunkKey){0};
    }
    return key;
}

/* A stored bound has been outside, so only what a value can hold is taken. */
static void put_comparison(ByteBuffer *out, Arena *arena, const DescribedColumn *column,
                           const char *sign, const char *text)
{
    Notation notation = notation_of(column);
    int length = (int)strspn(text, notation == NOTATION_NUMBER ? "-.0123456789"
                                                               : "-.0123456789abcdefABCDEF: ");
    buffer_format(out, "%s %s ", name_quoted(arena, column->name), sign);
    if (notation == NOTATION_HEX)
        buffer_format(out, "_%s x", column->charset ? column->charset : "binary");
    buffer_format(out, notation == NOTATION_NUMBER ? "%.*s" : "'%.*s'", length, text);
}

/* Spelt out, since the server uses no range of an index for a comparison of rows. */
static void put_bound(ByteBuffer *out, Arena *arena, ChunkKey key, json_object *bound,
                      bool is_upper)
{
    for (size_t i = 0; i < key.count; i++) {
        const char *text = json_item_text(bound, i);
        bool is_last = i + 1 == key.count;
        buffer_put_byte(out, '(');
        put_comparison(out, arena, key.columns[i], !is_upper ? ">" : is_last ? "<=" : "<", text);
        if (is_last)
            break;
        buffer_put_text(out, " OR ");
        put_comparison(out, arena, key.columns[i], "=", text);
        buffer_put_text(out, " AND ");
    }
    for (size_t i = 0; i < key.count; i++)
        buffer_put_byte(out, ')');
    buffer_put_text(out, " AND ");
}

const char *chunk_query_condition(const Chunk *chunk, ChunkKey key)
{
    ByteBuffer out = {.allocator = HEAP};
    if (chunk->from)
        put_bound(&out, chunk->arena, key, chunk->from, false);
    if (chunk->to)
        put_bound(&out, chunk->arena, key, chunk->to, true);
    buffer_format(&out, "(%s\n)", chunk->filter ? chunk->filter : "TRUE");
    return buffer_move_to(&out, chunk->arena).data;
}

const char *chunk_query_bound(const Chunk *chunk, ChunkKey key, int64_t offset)
{
    Arena *arena = chunk->arena;
    bool is_last = offset == CHUNK_LAST_KEY;
    const char *values = "";
    const char *order = "";
    for (size_t i = 0; i < key.count; i++) {
        const char *name = name_quoted(arena, key.columns[i]->name);
        Notation notation = notation_of(key.columns[i]);
        bool is_counted =
            token_is(tokenizer_on(bytes_of_text(key.columns[i]->type), 0).token, "bit enum set");
        values = arena_format(arena,
                              notation == NOTATION_HEX ? "%s, HEX(%s)"
                              : is_counted             ? "%s, CAST(%s AS UNSIGNED)"
                                                       : "%s, %s",
                              values, name);
        order = arena_format(arena, "%s%s%s%s", order, i ? ", " : "", name, is_last ? " DESC" : "");
    }
    return arena_format(
        arena, "SELECT CONCAT_WS(','%s) FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %" PRId64,
        values, table_name_quoted(arena, (TableName){chunk->table.schema, chunk->table.name}),
        chunk_query_condition(chunk, key), order, is_last ? 0 : offset);
}
