#include "reselector.h"

#include "core/digits.h"
#include "core/reselect.h"
#include "runtime/system.h"
#include "selected_rows.h"
#include "visibility.h"

#include <inttypes.h>

typedef struct Asking {
    Encoder *encoder;
    TableVersion *version;
    const Change *change;
    ByteBuffer *out;
    Select select;
    const char *cause; /* why the change is not encoded yet */
    bool has_row;
    bool failed_to_encode;
} Asking;

static bool connect_once(Reselector *reselector, Error *error)
{
    const Tables *tables = reselector->assembler->tables;
    if (reselector->reader)
        return true;
    reselector->round = (Round){reselector->assembler->options, .arena.allocator = HEAP};
    reselector->reader =
        snapshot_reader_open(&reselector->round, tables_context(tables), NULL, error);
    reselector->server = *tables->descriptions->server;
    reselector->server.client = reselector->reader ? reselector->reader->client : NULL;
    return reselector->reader != NULL;
}

void reselector_close(Reselector *reselector)
{
    if (reselector->reader)
        snapshot_reader_close(reselector->reader);
    arena_free(&reselector->round.arena);
    gtid_set_free(&reselector->seen.gtids);
}

static bool await_commit(Reselector *reselector, TableName name, Error *error)
{
    Server *server = &reselector->server;
    LogPoint goal = {0};
    visibility_of_group(reselector->assembler, &goal);
    bool is_visible = visibility_covers(server, &reselector->seen, &goal) ||
                      (visibility_begin(server, reselector->round.options, name, &goal,
                                        &reselector->seen, error) &&
                       client_execute(server->client, "reselect columns", "COMMIT", error));
    gtid_set_free(&goal.gtids);
    /* A lock shows the commits of its own table alone. */
    if (!server->has_gtids)
        *reselector->seen.place.file = '\0';
    return is_visible;
}

/* NULL for a value that no key is looked for by. The session's time zone is UTC. */
static const char *literal_of(Arena *arena, const Column *column, const Cell *cell)
{
    if (cell->state != CELL_VALUE)
        return NULL;
    switch (column->type) {
    case COLUMN_BOOLEAN:
    case COLUMN_INT8:
    case COLUMN_INT16:
    case COLUMN_INT32:
    case COLUMN_INT64:
    case COLUMN_YEAR:
        return arena_format(arena, "%" PRId64, cell->integer);
    case COLUMN_UINT64:
        return arena_format(arena, "%" PRIu64, (uint64_t)cell->integer);
    case COLUMN_DECIMAL:
        return decimal_plain_text(arena, cell->decimal).data;
    case COLUMN_FLOAT32:
    case COLUMN_FLOAT64:
        return arena_format(arena, "%.17e", cell->real);
    case COLUMN_TEXT:
    case COLUMN_ENUM:
    case COLUMN_SET:
        return arena_format(arena, "_utf8mb4 x'%s'", bytes_to_hex(arena, cell->bytes));
    case COLUMN_BINARY:
        return arena_format(arena, "_binary x'%s'", bytes_to_hex(arena, cell->bytes));
    case COLUMN_UUID:
        return arena_format(arena, "'%s'", bytes_to_hex(arena, cell->bytes));
    case COLUMN_DATE:
        return arena_format(arena, "DATE'1970-01-01' + INTERVAL %" PRId64 " DAY", cell->integer);
    case COLUMN_TIME:
        return arena_format(arena, "SEC_TO_TIME(%" PRId64 " * 0.000001)", cell->integer);
    case COLUMN_TIMESTAMP:
    case COLUMN_ZONED_TIMESTAMP:
        return arena_format(arena,
                            "TIMESTAMP'1970-01-01 00:00:00' + INTERVAL %" PRId64
                            " SECOND + INTERVAL %" PRId32 " MICROSECOND",
                            cell->instant.seconds, cell->instant.micros);
    default:
        return NULL;
    }
}

static bool plan_select(Asking *asking, Arena *arena, TableName name)
{
    const TableVersion *version = asking->version;
    const Reselection *reselection = version->plan->reselection;
    Cell *after = asking->change->after;
    Select *select = &asking->select;
    ByteBuffer text = {.allocator = HEAP};
    for (size_t i = 0; i < version->table.column_count; i++) {
        if (!reselect_wants_cell(version->plan, after, i))
            continue;
        const Column *column = &version->columns[i];
        buffer_format(&text,
                      column->type == COLUMN_FLOAT_VECTOR ? "%s CAST(%s AS BINARY)" : "%s %s",
                      select->column_count ? "," : "SELECT", name_quoted(arena, column->name));
        *ARENA_PUSH(arena, select->columns, select->column_count) =
            (SelectedColumn){column, &after[i]};
    }
    buffer_format(&text, " FROM %s", table_name_quoted(arena, name));
    const char *literal = "";
    for (size_t i = 0; literal && i < reselection->key_count; i++) {
        const Column *column = &version->columns[reselection->key[i]];
        literal = literal_of(arena, column, &after[reselection->key[i]]);
        buffer_format(&text, " %s %s = %s", i ? "AND" : "WHERE", name_quoted(arena, column->name),
                      literal ? literal : "");
    }
    buffer_put_text(&text, " LIMIT 2");
    select->text = buffer_move_to(&text, arena).data;
    select->task = "read it";
    return literal != NULL;
}

static bool take_row(void *context, bool is_last, Error *error)
{
    Asking *asking = context;
    asking->cause = asking->has_row || !is_last ? "more than one row has its key" : NULL;
    asking->has_row = true;
    for (size_t i = 0; !asking->cause && i < asking->select.column_count; i++)
        if (asking->select.columns[i].cell->state == CELL_UNREADABLE)
            asking->cause = "DDL has changed the table since";
    asking->failed_to_encode =
        !asking->cause && !encoder_put_change(asking->encoder, asking->version->plan,
                                              asking->change, asking->out, error);
    return !asking->failed_to_encode;
}

static bool ask(Reselector *reselector, Asking *asking, Arena *arena, Error *error)
{
    TableName name = {asking->version->table.schema, asking->version->table.name};
    if (!plan_select(asking, arena, name)) {
        asking->cause = "its key cannot be looked for";
        return true;
    }
    if (!connect_once(reselector, error) || !await_commit(reselector, name, error))
        return false;
    MYSQL *client = reselector->server.client;
    Error failure = {0};
    if (selected_rows_read(client, &asking->select, take_row, asking, &failure))
        return true;

    if (asking->failed_to_encode || failure.kind == ERROR_TRANSIENT) {
        *error = failure;
        return false;
    }
    asking->cause = arena_copy_text(arena, failure.message);
    return true;
}

bool reselector_put_change(Reselector *reselector, TableVersion *version, const Change *change,
                           ByteBuffer *out, Error *error)
{
    Arena arena = {.allocator = HEAP};
    Encoder *encoder = reselector->assembler->tables->encoder;
    size_t size = version->table.column_count * sizeof(Cell);
    const char *logged = arena_copy(&arena, change->after, size);
    Asking asking = {encoder, version, change, out, .cause = RESELECT_ROW_IS_GONE};
    bool sound = ask(reselector, &asking, &arena, error);
    memcpy(change->after, logged, size);
    if (sound && asking.cause)
        sound = reselect_give_up(encoder->planner.options, version->table.schema,
                                 version->table.name, asking.cause, log_text, error) &&
                encoder_put_change(encoder, version->plan, change, out, error);
    arena_free(&arena);
    return sound;
}
