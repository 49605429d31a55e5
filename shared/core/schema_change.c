#include "core/schema_change.h"

static const Schema STRING = {.type = SCHEMA_STRING};
static const Schema INT32 = {.type = SCHEMA_INT32};
static const Schema INT64 = {.type = SCHEMA_INT64};
static const Schema OPTIONAL_STRING = {.type = SCHEMA_STRING, .optional = true};
static const Schema OPTIONAL_INT32 = {.type = SCHEMA_INT32, .optional = true};
static const Schema OPTIONAL_BOOLEAN = {.type = SCHEMA_BOOLEAN, .optional = true};
static const Schema OPTIONAL_STRINGS = {.type = SCHEMA_ARRAY, .optional = true, .items = &STRING};

#define STRUCT_OF(kind, members) \
    .type = SCHEMA_STRUCT, .name = "io.debezium.connector.schema." kind, .version = 1, \
    .fields = (members), .field_count = COUNT_OF(members)

static SchemaField COLUMN_FIELDS[] = {
    {"name", &STRING},
    {"jdbcType", &INT32},
    {"nativeType", &OPTIONAL_INT32},
    {"typeName", &STRING},
    {"typeExpression", &OPTIONAL_STRING},
    {"charsetName", &OPTIONAL_STRING},
    {"length", &OPTIONAL_INT32},
    {"scale", &OPTIONAL_INT32},
    {"position", &INT32},
    {"optional", &OPTIONAL_BOOLEAN},
    {"autoIncremented", &OPTIONAL_BOOLEAN},
    {"generated", &OPTIONAL_BOOLEAN},
    {"comment", &OPTIONAL_STRING},
    {"defaultValueExpression", &OPTIONAL_STRING},
    {"enumValues", &OPTIONAL_STRINGS},
};
static const Schema COLUMN = {STRUCT_OF("Column", COLUMN_FIELDS)};
static const Schema COLUMNS = {.type = SCHEMA_ARRAY, .items = &COLUMN};

static SchemaField TABLE_FIELDS[] = {
    {"defaultCharsetName", &OPTIONAL_STRING},
    {"primaryKeyColumnNames", &OPTIONAL_STRINGS},
    {"columns", &COLUMNS},
    {"comment", &OPTIONAL_STRING},
};
static const Schema TABLE = {STRUCT_OF("Table", TABLE_FIELDS), .optional = true};

static SchemaField CHANGE_FIELDS[] = {{"type", &STRING}, {"id", &STRING}, {"table", &TABLE}};
static const Schema CHANGE = {STRUCT_OF("Change", CHANGE_FIELDS)};
static const Schema CHANGES = {.type = SCHEMA_ARRAY, .items = &CHANGE};

static const Cell NULL_CELL = {.state = CELL_NULL};

static Cell number_or_null(int64_t number)
{
    return number == NOT_DECLARED ? NULL_CELL : cell_of_integer(number);
}

static Cell texts(Arena *arena, const char **items, size_t count)
{
    Cell *cells = ARENA_NEW(arena, Cell, count);
    for (size_t i = 0; i < count; i++)
        cells[i] = cell_of_text(items[i]);
    return (Cell){.list = {cells, count}};
}

static Cell column_cell(Arena *arena, const DeclaredColumn *column, size_t index)
{
    const DeclaredType *type = &column->type;
    return CELL_OF_FIELDS(
        arena, cell_of_text(column->name), cell_of_integer(column->jdbc_type), NULL_CELL,
        cell_of_text(type->name), cell_of_text(type->name), cell_of_text_or_null(type->charset),
        number_or_null(type->length), number_or_null(type->scale),
        cell_of_integer((int64_t)index + 1), cell_of_integer(column->optional),
        cell_of_integer(column->generated), cell_of_integer(column->generated),
        cell_of_text_or_null(type->comment), cell_of_text_or_null(column->default_expression),
        column->label_count ? texts(arena, column->labels, column->label_count) : NULL_CELL);
}

static Cell table_cell(Arena *arena, const DeclaredTable *table)
{
    Cell *columns = ARENA_NEW(arena, Cell, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        columns[i] = column_cell(arena, &table->columns[i], i);
    return CELL_OF_FIELDS(
        arena, cell_of_text_or_null(table->charset), texts(arena, table->key, table->key_count),
        cell_of_list(columns, table->column_count), cell_of_text_or_null(table->comment));
}

static Cell changes_cell(Arena *arena, const char *database, const SchemaChange *change)
{
    if (!change->type)
        return (Cell){.list = {NULL, 0}};
    Cell *only = ARENA_NEW(arena, Cell, 1);
    *only = CELL_OF_FIELDS(
        arena, cell_of_text(change->type),
        cell_of_text(arena_format(arena, "\"%s\".\"%s\"", database, change->table_name)),
        change->table ? table_cell(arena, change->table) : NULL_CELL);
    return cell_of_list(only, 1);
}

static StructShape begin(Arena *arena, const TableLayout *layout, const char *kind)
{
    return struct_shape_begin(arena,
                              arena_format(arena, "io.debezium.connector.%s.SchemaChange%s",
                                           layout->connector->name, kind),
                              1, false);
}

RecordDraft schema_change_draft(Arena *arena, const TableLayout *layout, const SchemaChange *change)
{
    const char *database = layout->table->database;
    StructShape key = begin(arena, layout, "Key");
    struct_shape_add(&key, "databaseName",
                     shape_of_constant(arena, &STRING, cell_of_text(database)));

    StructShape value = begin(arena, layout, "Value");
    struct_shape_add(&value, "source", envelope_source(arena, layout, change->is_made_up));
    struct_shape_add(&value, "ts_ms",
                     shape_of_cell(arena, &INT64, ROW_CLOCKS, CLOCK_NOW_MILLIS, NULL));
    struct_shape_add(&value, "databaseName",
                     shape_of_constant(arena, &OPTIONAL_STRING, cell_of_text(database)));
    struct_shape_add(&value, "schemaName", shape_of_constant(arena, &OPTIONAL_STRING, NULL_CELL));
    struct_shape_add(&value, "ddl",
                     shape_of_constant(arena, &OPTIONAL_STRING, cell_of_text(change->ddl)));
    struct_shape_add(&value, "tableChanges",
                     shape_of_constant(arena, &CHANGES, changes_cell(arena, database, change)));

    RecordDraft draft = {.topic = layout->options->topic_prefix,
                         .has_partition = true,
                         .key = key.shape,
                         .value = value.shape};
    envelope_add_context_headers(arena, layout, &draft);
    return draft;
}
