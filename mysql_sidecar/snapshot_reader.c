#include "snapshot_reader.h"

#include "declaration.h"
#include "runtime/system.h"
#include "snapshot_query.h"
#include "source_block.h"
#include "value_text.h"

#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

static const Cell NOT_OF_ITS_TYPE = {
    CELL_UNREADABLE, .reason = "the snapshot's SELECT gave what is no value of its type. Set "
                               "event.converting.failure.handling.mode=warn to send NULL"};

typedef struct PartReading {
    const Reader *reader;
    const Part *part;
    Arena arena;
    TableVersion *version;
    size_t *selected; /* the table's column for each of the result's */
    size_t selected_count;

    /* A row waits here until it shows whether another follows. */
    Arena row_arena;
    Encoder encoder;
    SourceBlock source;
    PartWriter writer;
    PartHandler *handle;
    void *context;
} PartReading;

/* A reader may wait long for the destination, and the user's statement for its first row. */
Reader *snapshot_reader_open(Round *round, VersionContext context, const LogPlace *place,
                             Error *error)
{
    static const char task[] = "set up the session";
    MYSQL *client = client_open_waiting(&round->options->database, 0, error);
    if (!client)
        return NULL;
    Reader *reader = ARENA_NEW(&round->arena, Reader, 1);
    *reader = (Reader){client, client_duplicate_socket(client), context, place};
    if (client_execute(client, task,
                       "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                       error) &&
        client_execute(client, task,
                       "SET net_write_timeout = 31536000, wait_timeout = 2147483, "
                       "lock_wait_timeout = 1, sql_big_selects = 1",
                       error) &&
        client_execute(client, task,
                       context.is_mariadb ? "SET max_statement_time = 0, idle_transaction_timeout "
                                            "= 0, idle_readonly_transaction_timeout = 0"
                                          : "SET max_execution_time = 0",
                       error))
        return reader;
    snapshot_reader_close(reader);
    return NULL;
}

/* After a crash, an update may move a row behind the bound, so its event must have all of it. A
 * stored bound also shows a value that only the records' keys may be known to show. */
void snapshot_table_describe(Round *round, const Server *server, SnapshotTable *table,
                             Description *description)
{
    const DescribedColumn *column = snapshot_query_split_column(description);
    table->own = description;
    table->row_estimate = description->row_estimate;
    if (column && server->logs_whole_rows && !round->options->keys_text)
        table->version = arena_format(&round->arena, "%s %s %s", description->created, column->name,
                                      column->type);
}

static const char *task_of(Arena *arena, const Part *part)
{
    return arena_format(arena, "read the table %s.%s", part->table->schema, part->table->name);
}

bool snapshot_reader_split(void *reader, Part *part, Arena *arena, Error *error)
{
    if (!snapshot_query_split_column(part->table->own))
        return true;
    Arena scratch = {.allocator = HEAP};
    Rows rows;
    bool read = client_query(((Reader *)reader)->client, &scratch, task_of(&scratch, part),
                             snapshot_query_bound(&scratch, part), &rows, error);
    part->to = rows.count > 0 ? arena_copy_text(arena, rows.cells[0][0]) : NULL;
    arena_free(&scratch);
    return read;
}

static bool explain(PartReading *reading, Error *error)
{
    MYSQL *client = reading->reader->client;
    client_explain(client, task_of(&reading->arena, reading->part), error);
    /* The class of syntax errors and unknown names. */
    if (reading->part->table->statement && strncmp(mysql_sqlstate(client), "42", 2) == 0)
        error_add(error, ERROR_CONFIG,
                  "Check its statement in snapshot.select.statement.overrides.");
    return false;
}

static MYSQL_RES *run(PartReading *reading, const char *query, Error *error)
{
    MYSQL *client = reading->reader->client;
    MYSQL_RES *result = mysql_query(client, query) == 0 ? mysql_use_result(client) : NULL;
    if (!result)
        explain(reading, error);
    return result;
}

static bool has_field(MYSQL_RES *result, const char *name)
{
    for (unsigned i = 0; i < mysql_num_fields(result); i++)
        if (strcasecmp(mysql_fetch_field_direct(result, i)->name, name) == 0)
            return true;
    return false;
}

static bool check_key_is_offered(const Table *table, MYSQL_RES *offered, Error *error)
{
    for (size_t i = 0; i < table->key_count; i++)
        if (!has_field(offered, table->columns[table->key[i]].name))
            return FAIL(error, ERROR_CONFIG,
                        "snapshot.select.statement.overrides: the statement for %s.%s must give "
                        "the key's column \"%s\".",
                        table->schema, table->name, table->columns[table->key[i]].name);
    return true;
}

/* Each column is named, since `*` leaves out the invisible ones. */
static const char *plan_query(PartReading *reading, Error *error)
{
    Arena *arena = &reading->arena;
    const Table *table = &reading->version->table;
    const char *source = snapshot_query_source(arena, reading->part);
    MYSQL_RES *offered = NULL;
    if (reading->part->table->statement &&
        !(offered = run(reading, arena_format(arena, "SELECT * FROM %s LIMIT 0", source), error)))
        return NULL;
    ByteBuffer columns = {.allocator = HEAP};
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        reading->version->after[i].state = CELL_OMITTED;
        if (!reading->version->plan->column_is_read[i] || (offered && !has_field(offered, name)))
            continue;
        *ARENA_PUSH(arena, reading->selected, reading->selected_count) = i;
        buffer_format(
            &columns, "%s%s", columns.length ? ", " : "",
            snapshot_query_column(arena, description_find(reading->part->table->own, name)));
    }
    bool has_key =
        !offered || check_key_is_offered(reading->version->plan->layout.table, offered, error);
    mysql_free_result(offered);
    const char *list = buffer_move_to(&columns, arena).data;
    return has_key ? arena_format(arena, "SELECT %s FROM %s", *list ? list : "1", source) : NULL;
}

static void hold_row(PartReading *reading, MYSQL_ROW row, const unsigned long *lengths)
{
    Arena *arena = &reading->row_arena;
    arena_reset(arena);
    for (size_t i = 0; i < reading->selected_count; i++) {
        size_t index = reading->selected[i];
        Cell *cell = &reading->version->after[index];
        if (!row[i])
            cell->state = CELL_NULL;
        else if (!value_text_read(&reading->version->columns[index],
                                  (Bytes){arena_copy(arena, row[i], lengths[i]), lengths[i]}, cell,
                                  arena))
            *cell = NOT_OF_ITS_TYPE;
    }
}

static bool hand_on(PartReading *reading)
{
    PartMessage message = part_writer_take(&reading->writer);
    source_block_for_snapshot(&reading->source, reading->reader->place, &reading->encoder);
    return !message.bytes.data || reading->handle(reading->context, message);
}

static bool put_rows(PartReading *reading, MYSQL_RES *result, Error *error)
{
    Change change = {.after = reading->version->after, .source = reading->source.cells};
    for (MYSQL_ROW row = mysql_fetch_row(result); row;) {
        hold_row(reading, row, mysql_fetch_lengths(result));
        row = mysql_fetch_row(result);
        if (!row && mysql_errno(reading->reader->client))
            break;
        if ((part_writer_is_due(&reading->writer, !row) && !hand_on(reading)) ||
            !part_writer_put(&reading->writer, change, !row, error))
            return false;
    }
    return mysql_errno(reading->reader->client) ? explain(reading, error) : hand_on(reading);
}

static bool read_part(PartReading *reading, Error *error)
{
    const SnapshotTable *table = reading->part->table;
    VersionContext context = reading->reader->context;
    context.planner = &reading->encoder.planner;
    reading->version =
        table_version_new(&reading->arena, &context, (TableName){table->schema, table->name},
                          declaration_as_map(&reading->arena, table->own), table->own, error);
    const char *query = reading->version ? plan_query(reading, error) : NULL;
    MYSQL_RES *result = query ? run(reading, query, error) : NULL;
    if (!result)
        return false;
    reading->writer.plan = reading->version->plan;
    source_block_for_snapshot(&reading->source, reading->reader->place, &reading->encoder);
    bool read = put_rows(reading, result, error);
    /* Freeing the result would read the rest of it. */
    if (!read)
        shutdown(reading->reader->socket, SHUT_RDWR);
    mysql_free_result(result);
    return read;
}

bool snapshot_reader_read(void *own, const Part *part, PartHandler *handle, void *context,
                          Error *error)
{
    const Reader *reader = own;
    PartReading reading = {reader,
                           part,
                           {.allocator = HEAP},
                           .row_arena.allocator = HEAP,
                           .handle = handle,
                           .context = context};
    encoder_init(&reading.encoder, HEAP, *reader->context.planner, false, log_text);
    reading.writer = (PartWriter){&reading.encoder, .message.allocator = HEAP};
    bool read = read_part(&reading, error);
    buffer_free(&reading.writer.message);
    encoder_free(&reading.encoder);
    arena_free(&reading.row_arena);
    arena_free(&reading.arena);
    return read;
}

void snapshot_reader_interrupt(void *reader)
{
    shutdown(((Reader *)reader)->socket, SHUT_RDWR);
}

void snapshot_reader_close(void *reader)
{
    mysql_close(((Reader *)reader)->client);
    close(((Reader *)reader)->socket);
}
