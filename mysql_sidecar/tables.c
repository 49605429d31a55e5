#include "tables.h"

#include "catalog.h"
#include "core/utf8.h"
#include "declaration.h"
#include "unreadable.h"

#include <search.h>
#include <stdlib.h>

enum { NAME_SIZE_MAX = 256 };

VersionContext tables_context(const Tables *tables)
{
    return (VersionContext){&tables->encoder->planner, tables->charsets,
                            tables->descriptions->server->is_mariadb};
}

static int compare_names(const void *a, const void *b)
{
    const TableName *first = a;
    const TableName *second = b;
    int order = strcmp(first->table, second->table);
    return order != 0 ? order : strcmp(first->database, second->database);
}

static bool check_name(Bytes name, Error *error)
{
    return (name.length < NAME_SIZE_MAX && utf8_is_valid(name)) ||
           MALFORMED(error, "the name of a table");
}

static const char *terminated(char copy[NAME_SIZE_MAX], Bytes name)
{
    memcpy(copy, name.data, name.length);
    copy[name.length] = '\0';
    return copy;
}

static KnownTable *add_table(Tables *tables, TableName name, Error *error)
{
    Match match = catalog_has_table(tables->encoder->planner.options, name, error);
    if (match == MATCH_FAILED)
        return NULL;
    KnownTable *table = heap_zeroed(sizeof *table);
    table->name =
        (TableName){heap_text(bytes_of_text(name.database)), heap_text(bytes_of_text(name.table))};
    table->is_captured = match == MATCH_YES;
    table->arena.allocator = HEAP;
    tsearch(table, &tables->by_name, compare_names);
    tables->count++;
    return table;
}

KnownTable *tables_find(Tables *tables, Bytes database, Bytes table, Error *error)
{
    char copies[2][NAME_SIZE_MAX];
    if (!check_name(database, error) || !check_name(table, error))
        return NULL;
    TableName name = {terminated(copies[0], database), terminated(copies[1], table)};
    KnownTable **known = tfind(&name, &tables->by_name, compare_names);
    return known ? *known : add_table(tables, name, error);
}

static void drop_version(Tables *tables, KnownTable *table)
{
    if (table->version)
        encoder_forget_plan(tables->encoder, table->version->plan);
    arena_free(&table->arena);
    table->version = NULL;
    table->definition = (Bytes){NULL, 0};
}

/* For a table that was not captured, or not visible, when its DDL went by. */
static const char *find_description(Tables *tables, const KnownTable *table, const LogPlace *place,
                                    Error *error)
{
    const char *text = descriptions_find(tables->descriptions, table->name);
    if (text)
        return text;
    Arena arena = {.allocator = HEAP};
    Target target = {.name = table->name, .former = table->name};
    Description exact;
    bool found = descriptions_refresh(tables->descriptions,
                                      &(Statement){.targets = &target, .target_count = 1}, &target,
                                      place, &arena, &exact, error);
    arena_free(&arena);
    return found ? descriptions_find(tables->descriptions, table->name) : NULL;
}

static bool parse_map(const Tables *tables, KnownTable *table, TableMap *map, bool *has_names,
                      Error *error)
{
    TableName name = table->name;
    const char *problem = table_map_parse(&table->arena, table->definition,
                                          tables->descriptions->server->is_mariadb, map);
    if (problem)
        return FAIL(error, ERROR_PERMANENT, "Table %s.%s: %s.", name.database, name.table, problem);
    *has_names = map->columns[0].name != NULL;
    if (*has_names)
        return true;
    error_set(error, ERROR_PERMANENT,
              "Table %s.%s: the log has rows without the names of their columns, because "
              "binlog_row_metadata was not FULL. " WAY_PAST_LOGGED_CHANGES ".",
              name.database, name.table);
    return unreadable_change_passes(tables->encoder->planner.options, error);
}

/* MariaDB logs a sequence's cache as rows of a table, which the catalog may no longer have. */
static bool is_sequence(const Description *description, const TableMap *map)
{
    return description->kind == TABLE_SEQUENCE ||
           (description->is_partial && map->column_count > 0 &&
            strcmp(map->columns[0].name, "next_not_cached_value") == 0);
}

/* A truncate has no table map, and a schema with columns missing would spoil the topic's subject.
 * So it borrows the shape of the table's next rows, be they in the log or still to come. */
static bool borrow_shape(Tables *tables, KnownTable *table, const LogPlace *place,
                         Description *description, Error *error)
{
    Server *server = tables->descriptions->server;
    return lookahead_find_definition(server, table->name, place, &table->arena, &table->definition,
                                     error) &&
           (table->definition.data ||
            catalog_describe(server, &table->arena, table->name, description, error));
}

static bool build_version(Tables *tables, KnownTable *table, const LogPlace *place, Error *error)
{
    Description description = description_parse(&table->arena, table->description);
    if (!table->definition.data && description.is_partial &&
        !borrow_shape(tables, table, place, &description, error))
        return false;
    TableMap map;
    bool has_names = true;
    if (!table->definition.data)
        map = declaration_as_map(&table->arena, &description);
    else if (!parse_map(tables, table, &map, &has_names, error))
        return false;
    if (!has_names || is_sequence(&description, &map))
        return true;
    VersionContext context = tables_context(tables);
    table->version =
        table_version_new(&table->arena, &context, table->name, map, &description, error);
    return table->version != NULL;
}

bool tables_update(Tables *tables, KnownTable *table, Bytes definition, const LogPlace *place,
                   Error *error)
{
    bool is_same =
        table->version && (!definition.data || bytes_equal(table->definition, definition));
    if (is_same && table->descriptions_version == tables->descriptions->version)
        return true;
    const char *text = find_description(tables, table, place, error);
    if (!text)
        return false;
    table->descriptions_version = tables->descriptions->version;
    if (is_same && strcmp(text, table->description) == 0)
        return true;

    drop_version(tables, table);
    if (definition.data)
        table->definition = (Bytes){arena_copy(&table->arena, definition.data, definition.length),
                                    definition.length};
    table->description = arena_copy_text(&table->arena, text);
    return build_version(tables, table, place, error);
}

void tables_release(Tables *tables, TableName name)
{
    KnownTable **known = tfind(&name, &tables->by_name, compare_names);
    if (known)
        drop_version(tables, *known);
}

typedef struct Release {
    Tables *tables;
    const char *database;
} Release;

static void release_node(const void *node, VISIT visit, void *context)
{
    const Release *release = context;
    KnownTable *table = *(KnownTable *const *)node;
    if (strcmp(table->name.database, release->database) == 0)
        drop_version(release->tables, table);
}

void tables_release_database(Tables *tables, const char *database)
{
    twalk_r(tables->by_name, release_node, &(Release){tables, database});
}

void tables_forget_all(Tables *tables)
{
    /* A node of the tree starts with the pointer that it holds. */
    while (tables->by_name) {
        KnownTable *table = *(KnownTable **)tables->by_name;
        tdelete(table, &tables->by_name, compare_names);
        drop_version(tables, table);
        free((void *)table->name.database);
        free((void *)table->name.table);
        free(table);
    }
    tables->count = 0;
}
