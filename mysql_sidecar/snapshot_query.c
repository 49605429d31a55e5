#include "snapshot_query.h"

#include "tokenizer.h"

#include <ctype.h>
#include <inttypes.h>

/* The most that a reader does again after a crash. */
enum { ROWS_PER_PART = 50000 };

/* With wider gaps in a key, ranges of its numbers would make too many parts. */
enum { DENSE_NUMBERS_PER_ROW = 10 };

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

/* The 0.0 makes the difference a decimal, which cannot overflow. */
const char *snapshot_query_dense_bound(Arena *arena, const Part *part)
{
    const Description *description = part->table->own;
    const DescribedColumn *column = snapshot_query_split_column(description);
    if (description->key_count > 1 || !is_integer(column) ||
        description->row_estimate < ROWS_PER_PART / 2)
        return NULL;
    const char *name = name_quoted(arena, column->name);
    return arena_format(arena,
                        "SELECT IF(span < %d, NULL, low + %d) FROM (SELECT MIN(%s) AS low, MAX(%s) "
                        "+ 0.0 - MIN(%s) AS span FROM %s) AS ends WHERE span < %d * %" PRId64,
                        ROWS_PER_PART, ROWS_PER_PART - 1, name, name, name,
                        snapshot_query_source(arena, part), DENSE_NUMBERS_PER_ROW,
                        description->row_estimate);
}

/* By itself the server gives two digits of a YEAR(2). MariaDB's connector knows no vectors. */
const char *snapshot_query_column(Arena *arena, const DescribedColumn *column)
{
    const char *name = name_quoted(arena, column->name);
    return is_any_of(column, "vector")            ? arena_format(arena, "CAST(%s AS BINARY)", name)
           : strcmp(column->type, "year(2)") == 0 ? arena_format(arena, "YEAR(%s)", name)
                                                  : name;
}
