#include "runtime/snapshot_round.h"

#include "runtime/snapshot_display.h"
#include "runtime/snapshot_workers.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <stdlib.h>

/* A table's newest edge is held back, until it shows whether more rows follow. */
typedef struct TableState {
    Item *held;
    Item *ended; /* the ends of the parts that the progress has not passed yet */
    size_t passed_count;
    size_t ended_count;
    size_t part_count;      /* 0 until the last part has ended */
    size_t sent_part_count; /* up to the last that has a row handed on */
    bool has_begun;
    bool has_sent;
} TableState;

struct Reading {
    const Snapshotter *snapshotter;
    SnapshotProgress *progress;
    Round round;
    Workers *workers;
    Display display;
    Notifications *notifications;
    const char *table_list;
    TableState *tables;
    const char **starts;
    bool is_at_very_start;
    TableState *closing; /* read to its end, with a held row that may be the very last */

    Item *current;
    bool current_is_sent;
    ByteBuffer edges;
    size_t touched[3]; /* the tables whose progress the next accept may move */
    size_t touched_count;
};

typedef struct Ranked {
    int64_t rank;
    SnapshotTable table;
} Ranked;

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    int order = (a->rank > b->rank) - (a->rank < b->rank);
    order = order ? order : strcmp(a->table.schema, b->table.schema);
    order = order ? order : strcmp(a->table.name, b->table.name);
    return order ? order : strcmp(a->table.identity, b->table.identity);
}

/* As in Debezium, the order of the patterns counts. Users rely on it to send parents first. */
static int64_t rank_of(const Options *options, const SnapshotTable *table, Arena *scratch)
{
    TableOrder order = options->snapshot.order;
    if (order != TABLES_AS_LISTED)
        return order == TABLES_SMALLEST_FIRST ? table->row_estimate : -table->row_estimate;
    const PatternList *list =
        options->snapshot.tables.count ? &options->snapshot.tables : &options->table_include;
    bool *marks = ARENA_NEW(scratch, bool, list->count + 1);
    patterns_mark(list, arena_format(scratch, "%s.%s", table->schema, table->name), HEAP, marks);
    marks[list->count] = true;
    return (bool *)rawmemchr(marks, true) - marks;
}

static void sort_tables(Round *round)
{
    Arena scratch = {.allocator = HEAP};
    Ranked *ranked = ARENA_NEW(&round->arena, Ranked, round->table_count);
    for (size_t i = 0; i < round->table_count; i++, arena_reset(&scratch))
        ranked[i] =
            (Ranked){rank_of(round->options, &round->tables[i], &scratch), round->tables[i]};
    qsort(ranked, round->table_count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < round->table_count; i++)
        round->tables[i] = ranked[i].table;
    arena_free(&scratch);
}

Reading *reading_open(const Snapshotter *snapshotter, Source *source, const Options *options,
                      SnapshotProgress *progress, bool sets_start, Error *error)
{
    Reading *reading = heap_zeroed(sizeof *reading);
    Round *round = &reading->round;
    *round = (Round){options,
                     {.allocator = HEAP},
                     sets_start,
                     (size_t)options->snapshot.threads,
                     .progress = progress};
    round->readers = ARENA_NEW(&round->arena, void *, round->reader_count);
    round->has_met = ARENA_NEW(&round->arena, bool, options->snapshot.statements.count);
    reading->snapshotter = snapshotter;
    reading->progress = progress;
    reading->is_at_very_start = progress_is_empty(progress);
    reading->edges.allocator = HEAP;
    if (snapshotter->open(source, round, error))
        return reading;
    reading_close(reading);
    return NULL;
}

/* A row that has moved behind a bound since a crash is left to the stream. */
static bool sends_moved_rows(const Round *round)
{
    const Options *options = round->options;
    return options->snapshot.streams && !round->may_drop_updates && !options->skip_unchanged &&
           !options_skip(options, OPERATION_UPDATE) && !options_skip(options, OPERATION_CREATE);
}

bool reading_start(Reading *reading, Notifications *notifications, Error *error)
{
    Round *round = &reading->round;
    const Properties *statements = &round->options->snapshot.statements;
    for (size_t i = 0; i < statements->count; i++)
        if (!round->has_met[i])
            log_line("snapshot.select.statement.overrides: no captured table's records are named "
                     "%s, so its statement is not used.",
                     statements->items[i].name);
    sort_tables(round);
    reading->tables = ARENA_NEW(&round->arena, TableState, round->table_count);
    reading->starts = ARENA_NEW(&round->arena, const char *, round->table_count);
    for (size_t i = 0; i < round->table_count; i++) {
        if (!sends_moved_rows(round) || round->tables[i].statement)
            round->tables[i].version = NULL;
        const char *bound = progress_bound(reading->progress, &round->tables[i]);
        reading->starts[i] = bound ? arena_copy_text(&round->arena, bound) : NULL;
        reading->tables[i].has_sent = bound != NULL;
    }
    ByteBuffer list = {.allocator = HEAP};
    for (size_t i = 0; i < round->table_count; i++)
        notifications_list(&list, round->tables[i].schema, round->tables[i].name);
    reading->table_list = buffer_move_to(&list, &round->arena).data;
    reading->notifications = notifications;
    notify(notifications, NULL, "DATA_COLLECTIONS_RESOLVED", reading->table_list, NULL);
    reading->display = display_begin(round);
    reading->workers = workers_start(reading->snapshotter, round, reading->starts, error);
    return reading->workers != NULL;
}

void reading_close(Reading *reading)
{
    if (!reading)
        return;
    Round *round = &reading->round;
    workers_stop(reading->workers);
    for (size_t i = 0; i < round->reader_count && round->readers[i]; i++)
        reading->snapshotter->close(round->readers[i]);
    for (size_t i = 0; reading->tables && i < round->table_count; i++) {
        free(reading->tables[i].held);
        for (Item *item = reading->tables[i].ended, *next; item; item = next) {
            next = item->next;
            free(item);
        }
    }
    free(reading->current);
    buffer_free(&reading->edges);
    arena_free(&round->arena);
    free(reading);
}

static void touch(Reading *reading, const TableState *table)
{
    reading->touched[reading->touched_count++] = (size_t)(table - reading->tables);
}

static void note_sent(Reading *reading, const Item *item)
{
    TableState *table = &reading->tables[item->table];
    if (item->part >= table->sent_part_count)
        table->sent_part_count = item->part + 1;
}

/* The marker is that of a table's last row, or MARKER_MIDDLE. */
static void release(Reading *reading, TableState *table, Marker marker)
{
    if (!table || !table->held)
        return;
    if (marker != MARKER_LAST && reading->is_at_very_start)
        marker = MARKER_FIRST;
    else if (marker == MARKER_MIDDLE && !table->has_sent)
        marker = MARKER_FIRST_OF_TABLE;
    part_edge_choose(table->held->message, marker, &reading->edges);
    note_sent(reading, table->held);
    free(table->held);
    table->held = NULL;
    table->has_sent = true;
    reading->is_at_very_start = false;
    touch(reading, table);
}

static void notify_of_table(Reading *reading, size_t index, bool is_done)
{
    Arena arena = {.allocator = HEAP};
    const SnapshotTable *table = &reading->round.tables[index];
    const char *name = arena_format(&arena, "%s.%s", table->schema, table->name);
    if (is_done)
        notify(reading->notifications, NULL, "TABLE_SCAN_COMPLETED", reading->table_list,
               DETAILS("scanned_collection", name, "status", "SUCCEEDED", "total_rows_scanned",
                       arena_format(&arena, "%" PRId64, reading->display.meters[index].rows)));
    else
        notify(reading->notifications, NULL, "IN_PROGRESS", reading->table_list,
               DETAILS("current_collection_in_progress", name));
    arena_free(&arena);
}

static void end_part(Reading *reading, TableState *table, Item *item)
{
    item->next = table->ended;
    table->ended = item;
    table->part_count = item->to ? table->part_count : item->part + 1;
    touch(reading, table);
    if (++table->ended_count != table->part_count)
        return;
    display_finish_table(&reading->display, item->table);
    notify_of_table(reading, item->table, true);
    /* Debezium marks no row as the first where its first table is empty. */
    if (!table->held) {
        reading->is_at_very_start = reading->is_at_very_start && reading->closing;
        return;
    }
    release(reading, reading->closing, MARKER_LAST_OF_TABLE);
    reading->closing = table;
}

static void take_item(Reading *reading, Item *item)
{
    TableState *table = &reading->tables[item->table];
    if (!table->has_begun)
        notify_of_table(reading, item->table, false);
    table->has_begun = true;
    if (item->kind == ITEM_PART_END) {
        end_part(reading, table, item);
        return;
    }
    display_count(&reading->display, item->table, item->row_count);
    release(reading, reading->closing, MARKER_LAST_OF_TABLE);
    release(reading, table, MARKER_MIDDLE);
    reading->closing = NULL;
    if (item->kind == ITEM_EDGE)
        table->held = item;
    else
        reading->current = item;
}

static void pass_ended_parts(Reading *reading, size_t index)
{
    TableState *table = &reading->tables[index];
    for (Item **link = &table->ended; *link;) {
        Item *item = *link;
        if (item->part != table->passed_count || (table->held && table->held->part == item->part)) {
            link = &item->next;
            continue;
        }
        /* A table is whole only once its last row is marked as such. */
        if (!item->to && table->held)
            return;
        progress_advance(reading->progress, &reading->round.tables[index], item->to);
        table->passed_count++;
        *link = item->next;
        free(item);
        link = &table->ended;
    }
}

void reading_accept(Reading *reading)
{
    while (reading->touched_count > 0)
        pass_ended_parts(reading, reading->touched[--reading->touched_count]);
}

static ReadResult hand_on(Reading *reading, Bytes *message)
{
    if (reading->edges.length > MESSAGE_HEADER_SIZE) {
        message_end(&reading->edges);
        *message = buffer_contents(&reading->edges);
        return READ_MESSAGE;
    }
    if (!reading->current) {
        reading_accept(reading);
        return READ_NOTHING_YET;
    }
    reading->current_is_sent = true;
    note_sent(reading, reading->current);
    *message = reading->current->message;
    return READ_MESSAGE;
}

ReadResult reading_next(Reading *reading, Bytes *message, Error *error)
{
    buffer_clear(&reading->edges);
    message_begin(&reading->edges);
    display_refresh(&reading->display);
    if (reading->current && !reading->current_is_sent)
        return hand_on(reading, message);
    free(reading->current);
    reading->current = NULL;
    reading->current_is_sent = false;

    if (reading->display.done_count == reading->round.table_count) {
        if (!reading->closing) {
            display_end(&reading->display);
            return READ_CAUGHT_UP;
        }
        release(reading, reading->closing,
                reading->round.is_incomplete ? MARKER_LAST_OF_TABLE : MARKER_LAST);
        reading->closing = NULL;
        return hand_on(reading, message);
    }
    Item *item = workers_take(reading->workers);
    if (!item)
        return READ_IDLE;
    if (item->kind == ITEM_FAILURE) {
        memcpy(error, item->message.data, sizeof *error);
        free(item);
        return READ_FAILED;
    }
    take_item(reading, item);
    return hand_on(reading, message);
}

static bool would_repeat_rows(const Reading *reading, size_t index)
{
    const TableState *table = &reading->tables[index];
    bool is_whole = table->part_count > 0 && table->passed_count == table->part_count;
    size_t kept = is_whole || reading->round.tables[index].version ? table->passed_count : 0;
    return table->sent_part_count > kept;
}

bool reading_reach_exact_point(Reading *reading)
{
    bool is_exact = true;
    for (size_t i = 0; i < reading->round.table_count && is_exact; i++)
        is_exact = !would_repeat_rows(reading, i);
    workers_take_turns(reading->workers, !is_exact);
    return is_exact;
}

bool reading_is_incomplete(const Reading *reading)
{
    return reading->round.is_incomplete;
}

int reading_descriptor(const Reading *reading)
{
    return workers_descriptor(reading->workers);
}
