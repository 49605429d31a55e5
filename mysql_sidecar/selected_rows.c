#include "selected_rows.h"

#include "cursor.h"
#include "runtime/system.h"
#include "stored_number.h"
#include "value_text.h"

#include <errmsg.h>

#ifdef WITH_MARIADB_CONNECTOR
typedef my_bool Flag;
#else
typedef bool Flag;
#endif

static const Cell NOT_OF_ITS_TYPE = {
    CELL_UNREADABLE, .reason = "the snapshot's SELECT gave what is no value of its type. Set "
                               "event.converting.failure.handling.mode=warn to send NULL"};

/* Where the library puts one value. Longer text is asked for apart. */
typedef struct Slot {
    union {
        int64_t integer;
        float single;
        double real;
        MYSQL_TIME time;
        char text[1024];
    };
    unsigned long length;
    Flag is_null;
    Flag is_cut;
} Slot;

typedef struct Fetching {
    MYSQL *client;
    const Select *select;
    MYSQL_STMT *statement;
    MYSQL_BIND *bindings;
    Arena row_arena;
} Fetching;

/* The server sends strings and decimals as text. The library also prints whatever a user's
 * statement gives in place of a column's own type. */
static enum enum_field_types choose_form(enum enum_field_types sent, ColumnType type)
{
    switch (sent) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
        return value_integer_size(type) ? MYSQL_TYPE_LONGLONG : MYSQL_TYPE_STRING;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        return type == COLUMN_FLOAT32 || type == COLUMN_FLOAT64 ? sent : MYSQL_TYPE_STRING;
    case MYSQL_TYPE_TIME:
        return type == COLUMN_TIME ? sent : MYSQL_TYPE_STRING;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return type == COLUMN_DATE || type == COLUMN_TIMESTAMP || type == COLUMN_ZONED_TIMESTAMP
                   ? sent
                   : MYSQL_TYPE_STRING;
    default:
        return MYSQL_TYPE_STRING;
    }
}

static bool bind_slots(Fetching *fetching, Arena *arena)
{
    size_t count = fetching->select->column_count;
    if (count == 0)
        return true;
    MYSQL_RES *fields = mysql_stmt_result_metadata(fetching->statement);
    bool fits = fields && mysql_num_fields(fields) == count;
    fetching->bindings = ARENA_NEW(arena, MYSQL_BIND, count);
    for (unsigned i = 0; fits && i < count; i++) {
        ColumnType type = fetching->select->columns[i].column->type;
        Slot *slot = ARENA_NEW(arena, Slot, 1);
        fetching->bindings[i] = (MYSQL_BIND){
            .buffer_type = choose_form(mysql_fetch_field_direct(fields, i)->type, type),
            .buffer = slot,
            .buffer_length = sizeof slot->text,
            .length = &slot->length,
            .is_null = &slot->is_null,
            .error = &slot->is_cut,
            .is_unsigned = (Flag)(type == COLUMN_UINT64),
        };
    }
    mysql_free_result(fields);
    return fits && !mysql_stmt_bind_result(fetching->statement, fetching->bindings);
}

static int64_t micros_of(const MYSQL_TIME *time, int64_t days)
{
    int64_t seconds = ((days * 24 + time->hour) * 60 + time->minute) * 60 + time->second;
    int64_t micros = seconds * MICROS_PER_SECOND + (int64_t)time->second_part;
    return time->neg ? -micros : micros;
}

static bool read_text(Fetching *fetching, unsigned index, const Slot *slot)
{
    const SelectedColumn *selected = &fetching->select->columns[index];
    char *text = arena_take(&fetching->row_arena, slot->length + 1);
    MYSQL_BIND whole = {
        .buffer_type = MYSQL_TYPE_STRING, .buffer = text, .buffer_length = slot->length + 1};
    if (slot->length < sizeof slot->text)
        memcpy(text, slot->text, slot->length);
    else if (mysql_stmt_fetch_column(fetching->statement, &whole, index, 0))
        return false;
    text[slot->length] = '\0';
    return value_text_read(selected->column, (Bytes){text, slot->length}, selected->cell,
                           &fetching->row_arena);
}

static bool read_value(Fetching *fetching, unsigned index)
{
    const Slot *slot = fetching->bindings[index].buffer;
    const MYSQL_TIME *time = &slot->time;
    ColumnType type = fetching->select->columns[index].column->type;
    Cell *cell = fetching->select->columns[index].cell;
    cell->state = slot->is_null ? CELL_NULL : CELL_VALUE;
    if (slot->is_null)
        return true;
    switch (fetching->bindings[index].buffer_type) {
    case MYSQL_TYPE_STRING:
        return read_text(fetching, index, slot);
    case MYSQL_TYPE_LONGLONG:
        cell->integer = slot->integer;
        return !slot->is_cut &&
               slot->integer == sign_extend((uint64_t)slot->integer, value_integer_size(type));
    case MYSQL_TYPE_FLOAT:
        cell->real = slot->single;
        return true;
    case MYSQL_TYPE_DOUBLE:
        cell->real = slot->real;
        return true;
    case MYSQL_TYPE_TIME:
        cell->integer = micros_of(time, time->day);
        return true;
    default:
        (type == COLUMN_DATE ? wall_clock_to_date : wall_clock_to_instant)(
            (WallClock){{time->year, time->month, time->day}, micros_of(time, 0)}, cell);
        return true;
    }
}

/* What the server or the connection did is the client's error. The rest is the library's own. */
static void explain(const Fetching *fetching, Error *error)
{
    unsigned own = fetching->statement ? mysql_stmt_errno(fetching->statement) : 0;
    if (mysql_errno(fetching->client) || !own || own == CR_SERVER_LOST)
        client_explain_statement(fetching->client, fetching->select->task, error);
    else
        error_set(error, ERROR_PERMANENT,
                  "Cannot %s: the client library does not take its rows: %s. If a statement of "
                  "yours reads it, let that give each column its own type.",
                  fetching->select->task, mysql_stmt_error(fetching->statement));
}

static Match fetch(Fetching *fetching, Error *error)
{
    int status = mysql_stmt_fetch(fetching->statement);
    if (status == 0 || status == MYSQL_DATA_TRUNCATED)
        return MATCH_YES;
    if (status == MYSQL_NO_DATA)
        return MATCH_NO;
    explain(fetching, error);
    return MATCH_FAILED;
}

/* A row waits in its cells until it shows whether another follows. */
static bool pass_rows(Fetching *fetching, RowHandler *handle, void *context, Error *error)
{
    Match more = fetch(fetching, error);
    while (more == MATCH_YES) {
        arena_reset(&fetching->row_arena);
        for (unsigned i = 0; i < fetching->select->column_count; i++)
            if (!read_value(fetching, i))
                *fetching->select->columns[i].cell = NOT_OF_ITS_TYPE;
        more = fetch(fetching, error);
        if (more != MATCH_FAILED && !handle(context, more == MATCH_NO, error))
            return false;
    }
    return more == MATCH_NO;
}

bool selected_rows_read(MYSQL *client, const Select *select, RowHandler *handle, void *context,
                        Error *error)
{
    Arena arena = {.allocator = HEAP};
    Fetching fetching = {client, select, mysql_stmt_init(client), .row_arena.allocator = HEAP};
    bool read = fetching.statement &&
                !mysql_stmt_prepare(fetching.statement, select->text, strlen(select->text)) &&
                bind_slots(&fetching, &arena) && !mysql_stmt_execute(fetching.statement);
    if (!read)
        explain(&fetching, error);
    else if (!(read = pass_rows(&fetching, handle, context, error)))
        client_hang_up(client);
    if (fetching.statement)
        mysql_stmt_close(fetching.statement);
    arena_free(&fetching.row_arena);
    arena_free(&arena);
    return read;
}
