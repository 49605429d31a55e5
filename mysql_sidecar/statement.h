/* The verb and the tables of a logged statement. No value depends on more of its grammar. */
#pragma once

#include "core/buffer.h"

typedef struct TableName {
    const char *database;
    const char *table;
} TableName;

static inline bool table_names_equal(TableName a, TableName b)
{
    return strcmp(a.table, b.table) == 0 && strcmp(a.database, b.database) == 0;
}

/* Unlike any other table's. */
const char *table_name_key(Arena *arena, TableName name);

/* As SQL spells them. */
const char *name_quoted(Arena *arena, const char *name);
const char *table_name_quoted(Arena *arena, TableName name);

typedef enum Verb {
    VERB_OTHER, /* changes neither rows nor tables: users, views, routines */
    VERB_CREATE_TABLE,
    VERB_ALTER_TABLE,
    VERB_RENAME_TABLE,
    VERB_DROP_TABLE,
    VERB_CREATE_UNIQUE_INDEX,
    VERB_OTHER_INDEX,
    VERB_TRUNCATE,
    VERB_CREATE_DATABASE,
    VERB_ALTER_DATABASE,
    VERB_DROP_DATABASE,
    VERB_WRITE, /* INSERT and its kin, or a temporary table that will hide its namesake */
    VERB_CALL,  /* of a function, which may write to any table */
} Verb;

typedef struct Target {
    TableName name;   /* only the database, for a statement about one */
    TableName former; /* the same, unless the statement renames it */
    Bytes text;       /* in a RENAME TABLE, this target's part */
} Target;

/* What a statement itself shows of a column as it leaves it. */
typedef struct StatedColumn {
    const char *name;
    const char *former; /* the column whose type it keeps, or NULL */
    bool keeps_default;
    const char *type; /* one that the log does not show, or NULL */
} StatedColumn;

typedef enum Versioning { VERSIONING_KEPT, VERSIONING_ADDED, VERSIONING_DROPPED } Versioning;

typedef struct Statement {
    Verb verb;
    Bytes text; /* from its first word to its last */
    Target *targets;
    size_t target_count;
    bool is_conditional;            /* IF EXISTS, or IF NOT EXISTS */
    bool moves_rows;                /* and logs no row events */
    const char **redefined_columns; /* those that an ALTER changes, renames or drops */
    size_t redefined_count;
    StatedColumn *stated_columns;
    size_t stated_count;
    bool may_change_keys;
    Versioning versioning;
} Statement;

typedef struct StatementContext {
    const char *database;
    uint64_t sql_mode;
    bool folds_case; /* the server keeps the names of tables in lower case */
} StatementContext;

Statement statement_parse(Arena *arena, Bytes text, const StatementContext *context);

/* Whether it may change the description of its targets. */
static inline bool statement_defines_tables(const Statement *statement)
{
    return statement->verb >= VERB_CREATE_TABLE && statement->verb <= VERB_OTHER_INDEX;
}

static inline bool target_is_renamed(const Target *target)
{
    return !table_names_equal(target->name, target->former);
}
