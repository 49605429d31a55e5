#include "snapshot_reader.h"

#include "declaration.h"
#include "runtime/system.h"
#include "selected_rows.h"
#include "snapshot_query.h"
#include "source_block.h"

#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct PartReading {
    const Reader *reader;
    const Part *part;
    Arena arena;
    TableVersion *version;
    Select select;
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
    *reader = (Reader){client, client_duplicate_socket(client), context, place, NULL, 0};
    if (server_mark_reader(client, round->options, error) &&
        client_execute(client, task,
                       "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
                       error) &&
        client_execute(client, task,
                       "SET net_write_timeout = 31536000, wait_timeout = 2147483, "
                       "lock_wait_timeout = 1, sql_big_selects = 1",
                       error) &&
        client_execute(client, task,
                       client_is_mariadb(client)
                           ? "SET max_statement_time = 0, idle_transaction_timeout "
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
    MYSQL *client = ((Reader *)reader)->client;
    Arena scratch = {.allocator = HEAP};
    const char *task = task_of(&scratch, part);
    const char *quick = snapshot_query_dense_bound(&scratch, part);
    Rows rows = {0};
    bool read =
        (!quick || client_query(client, &scratch, task, quick, &rows, error)) &&
        (rows.count > 0 ||
         client_query(client, &scratch, task, snapshot_query_bound(&scratch, part), &rows, error));
    part->to = rows.count > 0 && rows.cells[0][0] ? arena_copy_text(arena, rows.cells[0][0]) : NULL;
    arena_free(&scratch);
    return read;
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

/* The columns of the user's statement. */
static MYSQL_RES *find_offered(PartReading *reading, const char *source, Error *error)
{
    MYSQL *client = reading->reader->client;
    const char *query = arena_format(&reading->arena, "SELECT * FROM %s LIMIT 0", source);
    MYSQL_RES *result = mysql_query(client, query) == 0 ? mysql_store_result(client) : NULL;
    if (result)
        return result;
    client_explain_statement(client, reading->select.task, error);
    /* The class of syntax errors and unknown names. */
    if (strncmp(mysql_sqlstate(client), "42", 2) == 0)
        error_add(error, ERROR_CONFIG,
                  "Check its statement in snapshot.select.statement.overrides.");
    return NULL;
}

/* Each column is named, since `*` leaves out the invisible ones. */
static bool plan_select(PartReading *reading, Error *error)
{
    Arena *arena = &reading->arena;
    Select *select = &reading->select;
    TableVersion *version = reading->version;
    const char *source = snapshot_query_source(arena, reading->part);
    if (reading->reader->condition)
        source = arena_format(arena, "%s AND %s", source, reading->reader->condition);
    MYSQL_RES *offered = NULL;
    if (reading->part->table->statement && !(offered = find_offered(reading, source, error)))
        return false;
    ByteBuffer columns = {.allocator = HEAP};
    for (size_t i = 0; i < version->table.column_count; i++) {
        const char *name = version->table.columns[i].name;
        version->after[i].state = CELL_OMITTED;
        if (!version->plan->column_is_read[i] || (offered && !has_field(offered, name)))
            continue;
        *ARENA_PUSH(arena, select->columns, select->column_count) =
            (SelectedColumn){&version->columns[i], &version->after[i]};
        buffer_format(
            &columns, "%s%s", columns.length ? ", " : "",
            snapshot_query_column(arena, description_find(reading->part->table->own, name)));
    }
    bool has_key = !offered || check_key_is_offered(version->plan->layout.table, offered, error);
    mysql_free_result(offered);
    const char *list = buffer_move_to(&columns, arena).data;
    select->text = arena_format(arena, "SELECT %s FROM %s", *list ? list : "1", source);
    return has_key;
}

static bool hand_on(PartReading *reading)
{
    PartMessage message = part_writer_take(&reading->writer);
    source_block_for_snapshot(&reading->source, reading->reader->place, reading->reader->server_id,
                              &reading->encoder);
    return !message.bytes.data || reading->handle(reading->context, message);
}

static bool put_row(void *context, bool is_last, Error *error)
{
    PartReading *reading = context;
    Change change = {.after = reading->version->after, .source = reading->source.cells};
    return (!part_writer_is_due(&reading->writer, is_last) || hand_on(reading)) &&
           part_writer_put(&reading->writer, change, is_last, error);
}

static bool read_part(PartReading *reading, Error *error)
{
    const SnapshotTable *table = reading->part->table;
    VersionContext context = reading->reader->context;
    context.planner = &reading->encoder.planner;
    reading->version =
        table_version_new(&reading->arena, &context, (TableName){table->schema, table->name},
                          declaration_as_map(&reading->arena, table->own), table->own, error);
    reading->select.task = task_of(&reading->arena, reading->part);
    if (!reading->version || !plan_select(reading, error))
        return false;
    reading->writer.plan = reading->version->plan;
    source_block_for_snapshot(&reading->source, reading->reader->place, reading->reader->server_id,
                              &reading->encoder);
    return selected_rows_read(reading->reader->client, &reading->select, put_row, reading, error) &&
           hand_on(reading);
}

bool snapshot_reader_read(void *own, const Part *part, PartHandler *handle, void *context,
                          Error *error)
{
    const Reader *reader = own;
    PartReading reading = {reader, part, {.allocator = HEAP}, .handle = handle, .context = context};
    encoder_init(&reading.encoder, HEAP, *reader->context.planner, false, log_text);
    reading.writer = (PartWriter){&reading.encoder, .message.allocator = HEAP,
                                  .is_incremental = reader->condition != NULL};
    bool read = read_part(&reading, error);
    buffer_free(&reading.writer.message);
    encoder_free(&reading.encoder);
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
