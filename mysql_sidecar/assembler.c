#include "assembler.h"

#include "runtime/system.h"
#include "tokenizer.h"
#include "transport.h"
#include "unreadable.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { KNOWN_TABLES_MAX = 20000 };

static Group *group_new(void)
{
    Group *group = heap_zeroed(sizeof *group);
    group->spool = spool_new();
    return group;
}

static void group_delete(Group *group)
{
    spool_free(&group->spool);
    gtid_set_free(&group->before.gtids);
    free(group->xid);
    free(group);
}

void assembler_init(Assembler *assembler, const Options *options, Tables *tables,
                    const BinlogPosition *position)
{
    *assembler = (Assembler){
        .options = options,
        .tables = tables,
        .origins = {.options = options, .is_mariadb = tables->descriptions->server->is_mariadb},
        .current = group_new(),
        .query.allocator = HEAP,
        .group_arena.allocator = HEAP,
        .payloads.buffer.allocator = HEAP};
    binlog_position_copy(&assembler->position, position);
    log_point_copy(&assembler->read, &position->resume);
}

void assembler_free(Assembler *assembler)
{
    if (!assembler->current)
        return;
    assembler->current->next = assembler->prepared;
    for (Group *group = assembler->current, *next; group; group = next) {
        next = group->next;
        group_delete(group);
    }
    if (assembler->concluded)
        group_delete(assembler->concluded);
    binlog_position_free(&assembler->position);
    gtid_set_free(&assembler->read.gtids);
    free(assembler->mapped);
    buffer_free(&assembler->query);
    arena_free(&assembler->group_arena);
    payload_reader_free(&assembler->payloads);
    *assembler = (Assembler){0};
}

/* Moves the position past the last event, which is outside any open group. */
static void advance(Assembler *assembler)
{
    BinlogPosition *position = &assembler->position;
    if (log_place_compare(&assembler->next, &assembler->read.place) > 0)
        log_place_copy(&assembler->read.place, &assembler->next);
    if (log_place_compare(&assembler->next, &position->delivered.place) > 0)
        log_place_copy(&position->delivered.place, &assembler->next);

    const LogPoint *resume = assembler->prepared ? &assembler->prepared->before : &assembler->read;
    if (position->by_gtid || dump_can_start_at(resume->place.offset))
        log_point_copy(&position->resume, resume);
}

GroupId group_id_of(const GroupStart *start, bool by_gtid, bool is_mariadb, const LogPlace *end)
{
    GroupId id;
    if (by_gtid && start->has_gtid)
        gtid_format(&start->gtid, is_mariadb, id.text);
    else
        snprintf(id.text, sizeof id.text, "%s:%" PRIu64, end->file, end->offset);
    return id;
}

GroupId assembler_group_id(const Assembler *assembler)
{
    return group_id_of(&assembler->start, assembler->position.by_gtid,
                       assembler->origins.is_mariadb, &assembler->next);
}

void assembler_finish(Assembler *assembler)
{
    BinlogPosition *position = &assembler->position;
    if (position->by_gtid && assembler->start.has_gtid) {
        gtid_set_add(&assembler->read.gtids, &assembler->start.gtid);
        if (!assembler->is_repeat)
            gtid_set_add(&position->delivered.gtids, &assembler->start.gtid);
    }
    if (assembler->concluded)
        group_delete(assembler->concluded);
    assembler->committed = assembler->concluded = NULL;
    assembler->is_open = assembler->has_ended = false;
    spool_truncate(&assembler->current->spool, 0);
    advance(assembler);
    if (assembler->tables->count > KNOWN_TABLES_MAX && !assembler->prepared)
        tables_forget_all(assembler->tables);
}

static void end_statement(Assembler *assembler)
{
    assembler->mapped_count = 0;
    buffer_clear(&assembler->query);
    assembler->query_is_due = assembler->options->include_query;
}

static void begin_transaction(Assembler *assembler, const Event *event)
{
    assembler->is_transaction = true;
    assembler->current->has_bounds = assembler->options->transaction_metadata;
    assembler->current->first = (Event){.seconds = event->seconds, .offset = event->offset};
}

/* A group that is still open was cut short by a crash of the server, and never committed. */
static bool begin_group(Assembler *assembler, const Event *event, Error *error)
{
    const BinlogPosition *position = &assembler->position;
    Group *group = assembler->current;
    if (!group_start_parse(event, &assembler->start))
        return MALFORMED(error, "a GTID");
    Match followed = assembler->start.has_gtid && assembler->options->gtids_filter_rows
                         ? origins_follow(&assembler->origins, &assembler->start.gtid, error)
                         : MATCH_YES;
    if (followed == MATCH_FAILED)
        return false;
    group->is_foreign = followed == MATCH_NO;
    group->start = assembler->start;
    group->thread = -1;
    group->rows_are_undone = group->has_bounds = false;
    memcpy(group->file, assembler->next.file, strlen(assembler->next.file) + 1);
    spool_truncate(&group->spool, 0);
    arena_reset(&assembler->group_arena);
    end_statement(assembler);
    assembler->savepoint_count = assembler->savepoint_room = 0;
    assembler->is_open = true;
    assembler->is_transaction = false;
    if (group->start.opens_transaction)
        begin_transaction(assembler, event);
    assembler->is_repeat =
        position->by_gtid
            ? group->start.has_gtid && gtid_is_repeat(&position->delivered.gtids,
                                                      &assembler->read.gtids, &group->start.gtid)
            : log_place_compare(&assembler->next, &position->delivered.place) <= 0;
    return true;
}

static bool end_group(Assembler *assembler, Group *committed)
{
    assembler->has_ended = true;
    if (committed && !assembler->is_repeat && !committed->start.is_unfinished_alter &&
        (committed->has_bounds || spool_size(&committed->spool) > 0))
        assembler->committed = committed;
    return true;
}

static bool prepare(Assembler *assembler, const Event *event, Error *error)
{
    bool is_one_phase;
    const char *xid;
    Group *group = assembler->current;
    if (!xa_prepare_parse(event, &assembler->group_arena, &is_one_phase, &xid))
        return MALFORMED(error, "an XA PREPARE");
    if (is_one_phase)
        return end_group(assembler, group);
    if (!spool_put_aside(&group->spool, error))
        return false;
    group->xid = heap_text(bytes_of_text(xid));
    log_point_copy(&group->before, &assembler->read);
    Group **last = &assembler->prepared;
    while (*last)
        last = &(*last)->next;
    *last = group;
    assembler->current = group_new();
    return end_group(assembler, NULL);
}

static bool conclude_prepared(Assembler *assembler, const char *xid, bool commits, Error *error)
{
    Group **link = &assembler->prepared;
    while (*link && strcasecmp((*link)->xid, xid) != 0)
        link = &(*link)->next;
    if (*link) {
        assembler->concluded = *link;
        *link = (*link)->next;
        return end_group(assembler, commits ? assembler->concluded : NULL);
    }
    if (commits && !assembler->is_repeat && !assembler->current->is_foreign) {
        error_set(error, ERROR_PERMANENT,
                  "The XA transaction %s commits, but was prepared before the capture began, so "
                  "its rows are not known. To go on without them, set "
                  "event.processing.failure.handling.mode=warn.",
                  xid);
        if (!unreadable_change_passes(assembler->options, error))
            return false;
    }
    return end_group(assembler, NULL);
}

static void add_savepoint(Assembler *assembler, const char *name)
{
    if (assembler->savepoint_count == assembler->savepoint_room) {
        assembler->savepoints = arena_extend(&assembler->group_arena, assembler->savepoints,
                                             assembler->savepoint_count, sizeof(Savepoint));
        assembler->savepoint_room++;
    }
    assembler->savepoints[assembler->savepoint_count++] =
        (Savepoint){name, spool_size(&assembler->current->spool)};
}

static bool roll_back_to(Assembler *assembler, const char *name, Error *error)
{
    for (; assembler->savepoint_count > 0; assembler->savepoint_count--) {
        bool is_found;
        if (!server_compare_names(assembler->tables->descriptions->server,
                                  assembler->savepoints[assembler->savepoint_count - 1].name, name,
                                  &is_found, error))
            return false;
        if (is_found)
            break;
    }
    if (assembler->savepoint_count == 0)
        return FAIL(error, ERROR_PERMANENT,
                    "A transaction rolls back to the savepoint \"%s\", which the log does not "
                    "have, so it is not known which of its rows hold. " START_ANEW,
                    name);
    spool_truncate(&assembler->current->spool,
                   assembler->savepoints[assembler->savepoint_count - 1].spool_size);
    return true;
}

/* The server writes these statements itself, in UTF-8. */
static bool take_query(Assembler *assembler, const Event *event, Error *error)
{
    Arena *arena = &assembler->group_arena;
    Group *group = assembler->current;
    Query query;
    if (!query_parse(event, arena, &query))
        return MALFORMED(error, "a statement");
    Tokenizer words = tokenizer_on(query.text, query.sql_mode);
    bool is_xa = tokenizer_accept(&words, "XA");
    bool commits = token_is(words.token, "COMMIT");
    if (tokenizer_accept(&words, is_xa ? "START BEGIN" : "BEGIN")) {
        begin_transaction(assembler, event);
        group->thread = query.thread;
    } else if (tokenizer_accept(&words, "SAVEPOINT")) {
        add_savepoint(assembler, token_value(arena, words.token).data);
    } else if (tokenizer_accept(&words, "COMMIT ROLLBACK")) {
        if (is_xa && !assembler->is_transaction)
            return conclude_prepared(assembler,
                                     arena_copy(arena, words.token.text.data,
                                                (size_t)(words.end - words.token.text.data)),
                                     commits, error);
        if (tokenizer_accept(&words, "TO"))
            return roll_back_to(assembler, token_value(arena, words.token).data, error);
        group->rows_are_undone = !commits;
        group->has_bounds = group->has_bounds && commits;
        return end_group(assembler, group);
    } else if (!is_xa) {
        return spool_add(&group->spool, event, NULL, error) &&
               (assembler->is_transaction || end_group(assembler, group));
    }
    return true;
}

static void take_rows_query(Assembler *assembler, const Event *event)
{
    Cursor cursor = cursor_on(event->body);
    /* MySQL's length has one byte, and so says nothing. */
    cursor_take(&cursor, event->type == EVENT_ROWS_QUERY);
    buffer_clear(&assembler->query);
    buffer_put(&assembler->query, cursor.rest);
    assembler->query_is_due = true;
}

static bool hold_for_table(Assembler *assembler, const Event *event, KnownTable *table,
                           Error *error)
{
    Group *group = assembler->current;
    if (!table->is_captured || group->is_foreign)
        return true;
    if (assembler->query_is_due) {
        assembler->query_is_due = false;
        Event query = {.type = EVENT_ROWS_QUERY, .body = buffer_contents(&assembler->query)};
        if (!spool_add(&group->spool, &query, NULL, error))
            return false;
    }
    return spool_add(&group->spool, event, table, error);
}

static bool take_table_map(Assembler *assembler, const Event *event, Error *error)
{
    TableMapHeader header;
    if (!table_map_parse_header(event->body, &header))
        return MALFORMED(error, "a table map");
    KnownTable *table = tables_find(assembler->tables, header.database, header.table, error);
    if (!table)
        return false;
    if (assembler->mapped_count == assembler->mapped_room) {
        assembler->mapped_room = assembler->mapped_room * 2 + 8;
        assembler->mapped = HEAP.resize(NULL, assembler->mapped,
                                        assembler->mapped_room * sizeof *assembler->mapped);
    }
    assembler->mapped[assembler->mapped_count++] = (MappedId){header.id, table};
    return hold_for_table(assembler, event, table, error);
}

static bool take_rows(Assembler *assembler, const Event *event, Error *error)
{
    if (event->is_damaged) {
        error_set(error, ERROR_PERMANENT, "The rows event at %s:%" PRIu64 " " DAMAGED,
                  assembler->next.file, event->offset);
        return damaged_event_passes(assembler->options, error);
    }
    Cursor cursor = cursor_on(event->body);
    uint64_t id = cursor_number(&cursor, TABLE_ID_SIZE);
    KnownTable *table = NULL;
    for (size_t i = 0; i < assembler->mapped_count; i++)
        if (assembler->mapped[i].id == id)
            table = assembler->mapped[i].table;
    if (!table)
        return FAIL(error, ERROR_PERMANENT,
                    "The binlog holds rows for a table that it does not name. " START_ANEW);
    if (!hold_for_table(assembler, event, table, error))
        return false;
    if (cursor_number(&cursor, 2) & ROWS_FLAG_ENDS_STATEMENT)
        end_statement(assembler);
    return true;
}

static bool changes_nothing(const Event *event)
{
    static const uint8_t types[] = {
        EVENT_STOP,
        EVENT_ROTATE,
        EVENT_INTVAR,
        EVENT_APPEND_BLOCK,
        EVENT_DELETE_FILE,
        EVENT_RAND,
        EVENT_USER_VAR,
        EVENT_FORMAT_DESCRIPTION,
        EVENT_BEGIN_LOAD_QUERY,
        EVENT_HEARTBEAT,
        EVENT_IGNORABLE,
        EVENT_ROWS_QUERY,
        EVENT_PREVIOUS_GTIDS,
        EVENT_TRANSACTION_CONTEXT,
        EVENT_VIEW_CHANGE,
        EVENT_HEARTBEAT_V2,
        EVENT_ANNOTATE_ROWS,
        EVENT_BINLOG_CHECKPOINT,
        EVENT_GTID_LIST,
        EVENT_START_ENCRYPTION,
    };
    return memchr(types, (int)event->type, sizeof types) || (event->flags & EVENT_FLAG_IGNORABLE);
}

static bool take_event(void *context, const Event *event, Error *error)
{
    Assembler *assembler = context;
    RowsKind kind;
    if (event->type == EVENT_INCIDENT) {
        error_set(error, ERROR_PERMANENT,
                  "The server has logged an incident: it made changes that it could not log. To go "
                  "on without them, set event.processing.failure.handling.mode=warn.");
        return (assembler->is_repeat || unreadable_change_passes(assembler->options, error)) &&
               (!assembler->is_open || end_group(assembler, NULL));
    }
    if (!assembler->is_open || assembler->has_ended)
        return changes_nothing(event) ||
               FAIL(error, ERROR_PERMANENT,
                    "The binlog holds an event of type %u outside any transaction. " START_ANEW,
                    event->type);
    assembler->current->last.seconds = event->seconds;
    if (rows_kind_of(event->type, &kind))
        return take_rows(assembler, event, error);
    if (event_is_query(event->type))
        return take_query(assembler, event, error);
    switch (event->type) {
    case EVENT_TABLE_MAP:
        return take_table_map(assembler, event, error);
    case EVENT_XID:
        return end_group(assembler, assembler->current);
    case EVENT_XA_PREPARE:
        return prepare(assembler, event, error);
    case EVENT_TRANSACTION_PAYLOAD:
        return payload_unpack(&assembler->payloads, event, take_event, assembler, error);
    case EVENT_ROWS_QUERY:
    case EVENT_ANNOTATE_ROWS:
        if (assembler->options->include_query)
            take_rows_query(assembler, event);
        return true;
    default:
        if (changes_nothing(event))
            return true;
        error_set(error, ERROR_PERMANENT,
                  "The binlog holds an event of type %u, which Rowcast does not know and which "
                  "may carry rows. A later release may read it.",
                  event->type);
        return damaged_event_passes(assembler->options, error);
    }
}

/* Before a committed group is finished, since a position may count some of its rows. */
static void move_anchor(BinlogPosition *position, const Event *event, const LogPlace *next)
{
    if (log_place_compare(next, &position->delivered.place) <= 0 ||
        !dump_can_start_at(event->offset))
        return;
    log_place_copy(&position->anchor, next);
    position->anchor.offset = event->offset;
    position->anchor_fingerprint = event_fingerprint(event);
}

bool assembler_take(Assembler *assembler, const Event *event, const LogPlace *next, Error *error)
{
    /* Another server's log may end in transactions that it does not send, since we have them. */
    LogPlace *delivered = &assembler->position.delivered.place;
    if (event->type == EVENT_HEARTBEAT && !assembler->is_open && assembler->position.by_gtid &&
        log_place_compare(next, delivered) > 0)
        log_place_copy(delivered, next);
    if (event->offset == 0)
        return true;
    log_place_copy(&assembler->next, next);
    if (!(event_starts_group(event->type) ? begin_group(assembler, event, error)
                                          : take_event(assembler, event, error)))
        return false;
    if (assembler->is_open && !assembler->has_ended)
        return true;
    move_anchor(&assembler->position, event, next);
    if (!assembler->is_open)
        advance(assembler);
    else if (!assembler->committed)
        assembler_finish(assembler);
    return true;
}
