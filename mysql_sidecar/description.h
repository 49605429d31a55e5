/* What the catalog says of a table and the log does not: defaults, declared types, a unique key. */
#pragma once

#include "core/buffer.h"

typedef enum TableKind { TABLE_ORDINARY, TABLE_VERSIONED, TABLE_SEQUENCE } TableKind;

typedef struct DescribedColumn {
    const char *name;
    const char *type;         /* as the catalog spells it: float(7,2) unsigned */
    const char *default_text; /* a literal's value: bits as digits, bytes in hex; or NULL */
    const char *comment;      /* or NULL */
    bool defaults_to_now;
    bool nullable;

    /* Only the schema-change topic needs these, so they are not stored. */
    bool auto_increments;
    bool updates_to_now;
    const char *charset;
} DescribedColumn;

/* `{0}` knows nothing. */
typedef struct Description {
    TableKind kind;
    DescribedColumn *columns;
    size_t column_count;
    const char **key;
    size_t key_count;
    bool is_partial;    /* columns may be missing */
    bool key_is_logged; /* the log names it with each row, so it is not stored */

    /* Not stored. */
    const char *charset;
    const char *comment;
    bool key_is_sorted; /* its index has the whole first column, in order */
    const char *created;
    int64_t row_estimate;
} Description;

/* NULL if it has none of that name. */
const DescribedColumn *description_find(const Description *description, const char *column);

/* JSON, in `arena`. */
const char *description_format(Arena *arena, const Description *description);
Description description_parse(Arena *arena, const char *text);

/* Whether `declared` is that type, with or without a length and attributes. */
bool declared_type_is(const char *declared, const char *name);
