#include "lookahead.h"

#include "event_bodies.h"
#include "log_scan.h"
#include "payload.h"
#include "runtime/system.h"
#include "table_map.h"

typedef struct LaterStatement {
    uint64_t file_number;
    uint64_t offset;
    bool replaces_table;
    bool changes_keys;
    bool changes_versioning;
    const char **columns;
    size_t column_count;
} LaterStatement;

typedef struct Scan {
    Lookahead *lookahead;
    const LogPlace *end;
    uint64_t file_number;
    Arena scratch;
} Scan;

void lookahead_free(Lookahead *lookahead)
{
    json_object_put(lookahead->by_table);
    arena_free(&lookahead->arena);
    *lookahead = (Lookahead){.server = lookahead->server, .charsets = lookahead->charsets};
}

static void note_for(Scan *scan, TableName name, LaterStatement statement)
{
    Lookahead *lookahead = scan->lookahead;
    const char *key = table_name_key(&scan->scratch, name);
    json_object *indexes = json_object_object_get(lookahead->by_table, key);
    if (!indexes)
        json_object_object_add(lookahead->by_table, key, indexes = json_object_new_array_ext(1));
    json_object_array_add(indexes, json_object_new_int64((int64_t)lookahead->statement_count));
    *ARENA_PUSH(&lookahead->arena, lookahead->statements, lookahead->statement_count) = statement;
}

static bool note_statement(Scan *scan, const Event *event, Error *error)
{
    Lookahead *lookahead = scan->lookahead;
    Statement statement;
    arena_reset(&scan->scratch);
    if (!logged_statement_read(lookahead->server, lookahead->charsets, event, &scan->scratch,
                               &statement, error))
        return false;
    if (!statement_defines_tables(&statement))
        return true;
    LaterStatement later = {scan->file_number,
                            event->offset,
                            false,
                            statement.may_change_keys,
                            statement.versioning != VERSIONING_KEPT,
                            ARENA_NEW(&lookahead->arena, const char *, statement.redefined_count),
                            statement.redefined_count};
    for (size_t i = 0; i < statement.redefined_count; i++)
        later.columns[i] = arena_copy_text(&lookahead->arena, statement.redefined_columns[i]);
    for (const Target *target = statement.targets;
         target < statement.targets + statement.target_count; target++) {
        later.replaces_table = statement.verb == VERB_CREATE_TABLE ||
                               statement.verb == VERB_DROP_TABLE || target_is_renamed(target);
        note_for(scan, target->name, later);
        if (target_is_renamed(target))
            note_for(scan, target->former, later);
    }
    return true;
}

/* MySQL does not compress DDL, so payloads need no opening. */
static ScanStep take_event(void *context, const Event *event, const LogPlace *next, Error *error)
{
    Scan *scan = context;
    Lookahead *lookahead = scan->lookahead;
    if (log_place_compare(next, &lookahead->scanned) <= 0)
        return SCAN_GO_ON;
    if (event->type == EVENT_FORMAT_DESCRIPTION)
        scan->file_number = log_file_number(next->file);
    if (!server_keep_lock(lookahead->server, error) ||
        (event_is_query(event->type) && !note_statement(scan, event, error)))
        return SCAN_FAILED;
    lookahead->scanned = *next;
    if (dump_can_start_at(next->offset))
        lookahead->restart = *next;
    return log_place_compare(next, scan->end) < 0 ? SCAN_GO_ON : SCAN_DONE;
}

static bool scan_up_to(Lookahead *lookahead, const LogPlace *place, const LogPlace *end,
                       Error *error)
{
    if (!lookahead->by_table || log_place_compare(place, &lookahead->scanned) > 0) {
        lookahead_free(lookahead);
        lookahead->arena.allocator = HEAP;
        lookahead->by_table = json_object_new_object();
        lookahead->scanned = *place;
        lookahead->restart = dump_start_for(*place);
    }
    if (log_place_compare(&lookahead->scanned, end) >= 0)
        return true;
    LogPlace start = lookahead->restart;
    Scan scan = {lookahead, end, log_file_number(start.file), {.allocator = HEAP}};
    bool scanned = log_scan(lookahead->server->options, &start, take_event, &scan, error);
    arena_free(&scan.scratch);
    return scanned;
}

bool lookahead_find(Lookahead *lookahead, TableName name, const LogPlace *place,
                    const LogPlace *end, Arena *arena, LaterChanges *changes, Error *error)
{
    *changes = (LaterChanges){0};
    if (!scan_up_to(lookahead, place, end, error))
        return false;
    uint64_t file_number = log_file_number(place->file);
    json_object *indexes = json_object_object_get(lookahead->by_table, table_name_key(arena, name));
    for (size_t i = json_item_count(indexes); i-- > 0 && !changes->replace_table;) {
        const LaterStatement *later =
            &lookahead->statements[json_object_get_int64(json_object_array_get_idx(indexes, i))];
        if (later->file_number < file_number ||
            (later->file_number == file_number && later->offset < place->offset))
            break;
        changes->any = true;
        changes->change_keys = changes->change_keys || later->changes_keys;
        changes->change_versioning = changes->change_versioning || later->changes_versioning;
        changes->replace_table = later->replaces_table;
        for (size_t column = 0; column < later->column_count; column++)
            *ARENA_PUSH(arena, changes->columns, changes->column_count) = later->columns[column];
    }
    return true;
}

typedef struct MapSearch {
    Server *server;
    TableName name;
    const LogPlace *place;
    Arena *arena;
    PayloadReader payloads;
    Bytes definition;
} MapSearch;

static bool note_map(void *context, const Event *event, Error *error)
{
    MapSearch *search = context;
    TableMapHeader header;
    if (event->type == EVENT_TRANSACTION_PAYLOAD)
        return payload_unpack(&search->payloads, event, note_map, search, error);
    if (event->type == EVENT_TABLE_MAP && !search->definition.data &&
        table_map_parse_header(event->body, &header) &&
        bytes_equal(header.table, bytes_of_text(search->name.table)) &&
        bytes_equal(header.database, bytes_of_text(search->name.database)))
        search->definition =
            (Bytes){arena_copy(search->arena, header.definition.data, header.definition.length),
                    header.definition.length};
    return true;
}

static ScanStep search_event(void *context, const Event *event, const LogPlace *next, Error *error)
{
    MapSearch *search = context;
    if (!server_keep_lock(search->server, error) ||
        (log_place_compare(next, search->place) > 0 && !note_map(search, event, error)))
        return SCAN_FAILED;
    return search->definition.data ? SCAN_DONE : SCAN_GO_ON;
}

bool lookahead_find_definition(Server *server, TableName name, const LogPlace *place, Arena *arena,
                               Bytes *definition, Error *error)
{
    MapSearch search = {server, name, place, arena, .payloads.buffer.allocator = HEAP};
    LogPlace start = dump_start_for(*place);
    bool scanned = log_scan(server->options, &start, search_event, &search, error);
    payload_reader_free(&search.payloads);
    *definition = search.definition;
    return scanned;
}
