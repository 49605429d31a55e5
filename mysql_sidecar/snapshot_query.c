#include "snapshot_query.h"

#include "tokenizer.h"

#include <ctype.h>

/* The most that a reader does again after a crash. */
enum { ROWS_PER_PART = 50000 };

static bool is_any_of(const DescribedColumn *column, const char *names)
{
    return token_is(tokenizer_on(bytes_of_text(column->type), 0).token, names);
}

static bool is_integer(const DescribedColumn *column)
{
    return is_any_of(column, "tinyint smallint mediumint int bigint");
}

const DescribedColumn *snapshot_query_split_column(const Description *description)
{
    const DescribedColumn *column =
        description->key_is_sorted ? description_find(description, description->key[0]) : NULL;
    return column && (is_integer(column) || is_any_of(column, "char varchar binary varbinary uuid"))
               ? column
               : NULL;
}

/* A stored bound has been outside, so only its digits are taken. */
static const char *compare(Arena *arena, const DescribedColumn *column, const char *sign,
                           const char *bound)
{
    if (!bound)
        return "TRUE";
    const char *name = name_quoted(arena, column->name);
    const char *digits = arena_copy(arena, bound, strspn(bound, "-0123456789ABCDEF"));
    return is_integer(column) ? arena_format(arena, "%s %s %s", name, sign, digits)
                              : arena_format(arena, "%s %s _%s x'%s'", name, sign,
                                             column->charset ? column->charset : "binary", digits);
}

const char *snapshot_query_source(Arena *arena, const Part *part)
{
    const SnapshotTable *table = part->table;
    if (table->statement) {
        int length = (int)strlen(table->statement);
        while (length > 0 && (table->statement[length - 1] == ';' ||
                              isspace((unsigned char)table->statement[length - 1])))
            length--;
        return arena_format(arena, "(%.*s\n) AS chosen", length, table->statement);
    }
    const DescribedColumn *column = snapshot_query_split_column(table->own);
    return arena_format(arena, "%s WHERE %s AND %s",
                        table_name_quoted(arena, (TableName){table->schema, table->name}),
                        compare(arena, column, ">", part->from),
                        compare(arena, column, "<=", part->to));
}

const char *snapshot_query_bound(Arena *arena, const Part *part)
{
    const DescribedColumn *column = snapshot_query_split_column(part->table->own);
    const char *name = name_quoted(arena, column->name);
    return arena_format(arena, "SELECT %s(%s) FROM %s ORDER BY %s LIMIT 1 OFFSET %d",
                        is_integer(column) ? "" : "HEX", name, snapshot_query_source(arena, part),
                        name, ROWS_PER_PART - 1);
}

/* By itself the server prints six digits of a FLOAT, only the declared ones of a DOUBLE(M,D), and
 * two of a YEAR(2). */
const char *snapshot_query_column(Arena *arena, const DescribedColumn *column)
{
    const char *name = name_quoted(arena, column->name);
    return is_any_of(column, "float double")      ? arena_format(arena, "%s * 1e0", name)
           : strcmp(column->type, "year(2)") == 0 ? arena_format(arena, "YEAR(%s)", name)
                                                  : name;
}
