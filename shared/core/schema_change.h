/* The records of the schema-change topic. */
#pragma once

#include "core/envelope.h"

/* A column as DDL declares it. */
typedef struct DeclaredColumn {
    const char *name;
    DeclaredType type;
    const char *default_expression; /* or NULL */
    int32_t jdbc_type;
    bool optional;
    bool generated;
    const char **labels;
    size_t label_count;
} DeclaredColumn;

typedef struct DeclaredTable {
    const char *charset;
    const char **key;
    size_t key_count;
    DeclaredColumn *columns;
    size_t column_count;
    const char *comment; /* or NULL */
} DeclaredTable;

typedef struct SchemaChange {
    const char *ddl;
    const char *type;           /* CREATE, ALTER or DROP; NULL leaves tableChanges empty */
    const char *table_name;     /* with `type` */
    const DeclaredTable *table; /* NULL for DROP */
    bool is_made_up;            /* by a snapshot */
} SchemaChange;

/* The layout's table has no columns. It names the database, and what `source.table` shows. */
RecordDraft schema_change_draft(Arena *arena, const TableLayout *layout,
                                const SchemaChange *change);
