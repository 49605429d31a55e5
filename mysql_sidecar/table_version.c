#include "table_version.h"

#include "declaration.h"
#include "default_value.h"
#include "descriptions.h"
#include "unreadable.h"

#include <strings.h>

/* The servers log the columns that they add for indexes on expressions and on long values. */
static bool is_internal(const char *name, const DescribedColumn *described)
{
    return !described &&
           (strncmp(name, "!hidden!", 8) == 0 || strncmp(name, "DB_ROW_HASH_", 12) == 0);
}

/* Unless the table names its own, MariaDB adds two columns that the catalog does not show. */
static bool is_versioned(const TableMap *map, const Description *description)
{
    size_t hidden_count = 0;
    for (const LoggedColumn *column = map->columns; column < map->columns + map->column_count;
         column++)
        hidden_count +=
            column->type == LOGGED_TIMESTAMP &&
            (strcmp(column->name, "row_start") == 0 || strcmp(column->name, "row_end") == 0) &&
            !description_find(description, column->name);
    return description->kind == TABLE_VERSIONED || hidden_count == 2;
}

static size_t find_column(const Table *table, const char *name)
{
    size_t index = 0;
    while (index < table->column_count && strcasecmp(table->columns[index].name, name) != 0)
        index++;
    return index;
}

/* The log names the primary key, or a unique key that the server treats as one. The description has
 * any other. */
static void choose_key(Arena *arena, TableVersion *version, const Description *description)
{
    const TableMap *map = &version->map;
    Table *table = &version->table;
    size_t count = map->key_count ? map->key_count : description->key_count;
    size_t *key = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        key[i] = find_column(table,
                             map->key_count ? map->columns[map->key[i]].name : description->key[i]);
        if (key[i] == table->column_count || table->columns[key[i]].nullable)
            return;
    }
    table->key = key;
    table->key_count = count;
}

static bool describe_columns(Arena *arena, TableVersion *version, const VersionContext *context,
                             const Description *description, Error *error)
{
    Table *table = &version->table;
    size_t width = version->map.column_count;
    Dialect dialect = {context->is_mariadb, context->planner->options->include_comments};
    table->columns = version->columns = ARENA_NEW(arena, Column, width);
    version->fields = ARENA_NEW(arena, LoggedField, width);
    version->before = ARENA_NEW(arena, Cell, width);
    version->after = ARENA_NEW(arena, Cell, width);
    for (size_t i = 0; i < width; i++) {
        const LoggedColumn *logged = &version->map.columns[i];
        const DescribedColumn *described = description_find(description, logged->name);
        LoggedField *field = &version->fields[i];
        if (is_internal(logged->name, described))
            continue;
        field->before = &version->before[table->column_count];
        field->after = &version->after[table->column_count];
        Column *column = &version->columns[table->column_count++];
        *column = (Column){.name = logged->name, .nullable = logged->nullable};
        const char *problem =
            value_reader_init(arena, &field->reader, logged, described ? described->type : "",
                              context->charsets, column);
        if (problem)
            return FAIL(error, ERROR_PERMANENT, "Table %s.%s: the column \"%s\" %s.", table->schema,
                        table->name, logged->name, problem);
        column->declared =
            declaration_of_column(arena, described, logged, field->reader.charset, dialect);
        if (described)
            default_value_describe(arena, described, column);
    }
    return true;
}

TableVersion *table_version_new(Arena *arena, const VersionContext *context, TableName name,
                                TableMap map, const Description *description, Error *error)
{
    TableVersion *version = ARENA_NEW(arena, TableVersion, 1);
    version->table =
        (Table){.database = name.database, .schema = name.database, .name = name.table};
    version->map = map;
    if ((context->is_mariadb && is_versioned(&version->map, description) &&
         !refuse_versioned(name, error)) ||
        !describe_columns(arena, version, context, description, error))
        return NULL;
    choose_key(arena, version, description);
    for (size_t i = 0; i < version->table.column_count; i++)
        if (!type_converters_apply(arena, &context->planner->options->converters, &version->table,
                                   &version->columns[i], error))
            return NULL;
    version->plan = plan_new(arena, context->planner, &version->table, error);
    if (!version->plan)
        return NULL;
    for (LoggedField *field = version->fields; field < version->fields + version->map.column_count;
         field++)
        if (field->before && !version->plan->column_is_read[field->before - version->before])
            field->before = field->after = NULL;
    return version;
}

bool table_version_check_image(const TableVersion *version, Image *image, Error *error)
{
    image->present_count = 0;
    for (size_t i = 0; i < version->map.column_count; i++) {
        const LoggedColumn *column = &version->map.columns[i];
        if (bit_is_set(image->present, i))
            image->present_count++;
        else if (version->fields[i].before && !column->is_large)
            return FAIL(error, ERROR_PERMANENT,
                        "Table %s.%s: the log has rows without the column \"%s\", because a "
                        "connection's binlog_row_image was not FULL. " WAY_PAST_LOGGED_CHANGES ".",
                        version->table.schema, version->table.name, column->name);
    }
    return true;
}

/* A bit for each JSON column, set where the image holds edits in place of a document. */
static Bytes take_edit_marks(const TableMap *map, Cursor *rows)
{
    enum { OPTION_PARTIAL_JSON = 1 };
    size_t count = 0;
    for (size_t i = 0; i < map->column_count; i++)
        count += map->columns[i].type == LOGGED_JSON;
    return cursor_take(rows, cursor_packed(rows) & OPTION_PARTIAL_JSON ? (count + 7) / 8 : 0);
}

void table_version_read(TableVersion *version, const Image *image, Cursor *rows, Arena *arena)
{
    Bytes edit_marks =
        image->may_hold_edits ? take_edit_marks(&version->map, rows) : (Bytes){NULL, 0};
    Bytes nulls = cursor_take(rows, (image->present_count + 7) / 8);
    size_t present_index = 0;
    size_t json_index = 0;
    for (size_t i = 0; i < version->map.column_count; i++) {
        const LoggedColumn *column = &version->map.columns[i];
        LoggedField *field = &version->fields[i];
        Cell *cell = image->is_after ? field->after : field->before;
        bool is_edited = column->type == LOGGED_JSON && bit_is_set(edit_marks, json_index++);
        bool is_present = bit_is_set(image->present, i);
        Bytes stored = {NULL, 0};
        if (is_present && !bit_is_set(nulls, present_index++))
            stored = logged_value_take(column, rows);
        if (rows->failed)
            return;
        if (!image->is_after)
            field->stored_before = stored;
        if (!cell)
            continue;
        if (!stored.data || (is_edited && !field->stored_before.data))
            cell->state = is_present && !stored.data ? CELL_NULL : CELL_UNAVAILABLE;
        else if (is_edited)
            value_read_edited(field->stored_before, stored, cell, arena);
        else
            field->reader.read(&field->reader, stored, cell, arena);
    }
}
