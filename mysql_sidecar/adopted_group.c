#include "adopted_group.h"

#include "catalog.h"
#include "row_tally.h"
#include "tokenizer.h"

bool mapped_table_parse(Arena *arena, const Options *options, bool is_mariadb, const Event *event,
                        MappedTable *mapped, Error *error)
{
    TableMapHeader header;
    if (!table_map_parse_header(event->body, &header))
        return MALFORMED(error, "a table map");
    TableName name = {arena_copy(arena, header.database.data, header.database.length),
                      arena_copy(arena, header.table.data, header.table.length)};
    *mapped = (MappedTable){.id = header.id};
    Match captured = catalog_has_table(options, name, error);
    if (captured != MATCH_YES)
        return captured == MATCH_NO;
    const char *problem = table_map_parse(arena, header.definition, is_mariadb, &mapped->map);
    mapped->database = name.database;
    mapped->table = name.table;
    return !problem ||
           FAIL(error, ERROR_PERMANENT, "Table %s.%s: %s.", name.database, name.table, problem);
}

static void add_delivered(AdoptedGroup *group, const char *database, const char *table,
                          int64_t count)
{
    if (!group->delivered)
        group->delivered = json_object_new_object();
    json_object *tables = json_object_object_get(group->delivered, database);
    if (!tables)
        json_object_object_add(group->delivered, database, tables = json_object_new_object());
    count += json_object_get_int64(json_object_object_get(tables, table));
    json_object_object_add(tables, table, json_object_new_int64(count));
}

static const MappedTable *table_of(const AdoptedGroup *group, const Event *event)
{
    Cursor cursor = cursor_on(event->body);
    uint64_t id = cursor_number(&cursor, TABLE_ID_SIZE);
    for (size_t i = group->table_count; i-- > 0;)
        if (group->tables[i].id == id)
            return &group->tables[i];
    return NULL;
}

/* All records of a row have the same offset, so only the first of the last row is certain. Without
 * names the row cannot be sent again, and Debezium itself would not send it. */
static bool may_lack_records(const Options *options, const TableMap *map, RowsKind kind,
                             const RowTally *tally)
{
    return map->columns[0].name &&
           (kind.operation == OPERATION_DELETE ? options->tombstones_on_delete
                                               : kind.operation == OPERATION_UPDATE &&
                                                     (tally->last_moves_key || options->keys_text));
}

static void take_rows(AdoptedGroup *group, const Event *event, RowsKind kind, int64_t index)
{
    const MappedTable *table = table_of(group, event);
    bool is_last = index == group->events && group->rows > 0;
    if (!table || !table->database) {
        group->has_met_rows = group->has_met_rows || (table && is_last);
        return;
    }
    RowTally tally;
    if (index >= group->events && !is_last) {
        group->has_rest = true;
    } else if (!row_tally_take(&group->scratch, event, kind, &table->map,
                               is_last ? group->rows : INT64_MAX, &tally)) {
        group->is_in_doubt = true;
    } else {
        bool is_repeated = is_last && may_lack_records(group->options, &table->map, kind, &tally);
        add_delivered(group, table->database, table->table, tally.count - is_repeated);
        group->has_rest = group->has_rest || tally.has_more || is_repeated;
        group->has_met_rows = group->has_met_rows || (is_last && tally.count == group->rows);
    }
}

/* Each statement maps its tables again, and within a transaction an id keeps its meaning. */
static bool take_table_map(AdoptedGroup *group, const Event *event, Error *error)
{
    return table_of(group, event) ||
           mapped_table_parse(&group->arena, group->options, group->is_mariadb, event,
                              ARENA_PUSH(&group->arena, group->tables, group->table_count), error);
}

/* Any other statement may undo rows that Debezium has counted, or have records of its own. */
static bool only_frames_rows(AdoptedGroup *group, const Event *event)
{
    Query query;
    if (!query_parse(event, &group->scratch, &query))
        return false;
    Tokenizer words = tokenizer_on(query.text, query.sql_mode);
    return tokenizer_accept(&words, "BEGIN COMMIT SAVEPOINT");
}

bool adopted_group_take(AdoptedGroup *group, const Event *event, Error *error)
{
    arena_reset(&group->scratch);
    bool is_query = event_is_query(event->type);
    group->is_in_doubt = group->is_in_doubt || event->type == EVENT_XA_PREPARE ||
                         (is_query && !only_frames_rows(group, event));
    group->has_begun =
        group->has_begun || (event->offset == group->begin &&
                             (group->is_mariadb ? event_starts_group(event->type) : is_query));
    /* Debezium asks MariaDB for these only with include.query. */
    if (!group->has_begun || (event->type == EVENT_ANNOTATE_ROWS && !group->options->include_query))
        return true;
    int64_t index = group->index++;
    RowsKind kind;
    if (index == 0 && group->options->transaction_metadata)
        add_delivered(group, "", "begin", 1);
    if (rows_kind_of(event->type, &kind))
        take_rows(group, event, kind, index);
    return event->type != EVENT_TABLE_MAP || take_table_map(group, event, error);
}

static bool is_understood(const AdoptedGroup *group)
{
    return group->has_begun && !group->is_in_doubt && group->events > 0 &&
           group->events < group->index && (group->rows == 0 || group->has_met_rows);
}

json_object *adopted_group_progress(const AdoptedGroup *group)
{
    return is_understood(group) ? group->delivered : NULL;
}

bool adopted_group_is_delivered(const AdoptedGroup *group)
{
    bool owes_end = group->options->transaction_metadata && group->rows > 0;
    for (size_t i = 0; i < group->table_count; i++)
        owes_end = owes_end && (!group->tables[i].database || group->tables[i].map.columns[0].name);
    return is_understood(group) && !group->has_rest && !owes_end;
}

void adopted_group_free(AdoptedGroup *group)
{
    json_object_put(group->delivered);
    arena_free(&group->arena);
    arena_free(&group->scratch);
}
