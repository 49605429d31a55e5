#include "value.h"

#include "core/digits.h"
#include "core/properties.h"
#include "event_bodies.h"
#include "json_diff.h"
#include "stored_number.h"
#include "value_temporal.h"

#include <stdio.h>

enum { UUID_SIZE = 16, INET4_SIZE = 4, INET6_SIZE = 16, SRID_SIZE = 4 };

static const Cell MALFORMED_VALUE = {
    CELL_UNREADABLE, .reason = "its stored form is malformed. Set "
                               "event.converting.failure.handling.mode=warn to send NULL"};

static void read_signed(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    *cell = cell_of_integer(sign_extend(bytes_little_endian(stored), stored.length));
}

static void read_unsigned(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    *cell = cell_of_integer((int64_t)bytes_little_endian(stored));
}

static void read_float(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    uint32_t bits = (uint32_t)load_little_endian(stored.data, sizeof bits);
    float real;
    memcpy(&real, &bits, sizeof real);
    *cell = (Cell){.real = real};
}

static void read_double(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    uint64_t bits = load_little_endian(stored.data, sizeof bits);
    cell->state = CELL_VALUE;
    memcpy(&cell->real, &bits, sizeof bits);
}

static void read_decimal(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    cell->state = CELL_VALUE;
    if (!stored_decimal_read(stored, reader->logged->precision, reader->logged->scale,
                             &cell->decimal, arena))
        *cell = MALFORMED_VALUE;
}

void value_read_bits(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    char *reversed = arena_take(arena, stored.length);
    for (size_t i = 0; i < stored.length; i++)
        reversed[i] = stored.data[stored.length - 1 - i];
    *cell = cell_of_bytes((Bytes){reversed, stored.length});
}

static void read_bytes(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    *cell = cell_of_bytes(stored);
}

/* The log drops a fixed-length value's trailing zeros. */
static void read_padded(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    size_t size = reader->logged->size;
    *cell = stored.length > size
                ? MALFORMED_VALUE
                : cell_of_bytes((Bytes){
                      memcpy(arena_take_zeroed(arena, size), stored.data, stored.length), size});
}

static void read_text(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    charset_convert(reader->charset, stored, cell, arena);
}

/* MariaDB's COMPRESSED columns. A first byte of zero means that the rest is not. */
static void read_compressed(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    if (stored.length > 0 && *stored.data == 0) {
        stored = (Bytes){stored.data + 1, stored.length - 1};
    } else if (stored.length > 0 && !mariadb_inflate(stored, true, arena, &stored)) {
        *cell = (Cell){
            CELL_UNREADABLE,
            .reason =
                "its stored form is malformed, or unpacks to more than the limit of 1 GiB. Set "
                "event.converting.failure.handling.mode=warn to send NULL"};
        return;
    }
    (charset_is_binary(reader->charset) ? read_bytes : read_text)(reader, stored, cell, arena);
}

/* 0 is the empty string that stands for a value that had no label. */
static void read_enum(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    uint64_t number = bytes_little_endian(stored);
    *cell = number == 0                             ? cell_of_text("")
            : number <= reader->logged->label_count ? reader->labels[number - 1]
                                                    : MALFORMED_VALUE;
}

static void read_set(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    ByteBuffer joined = {.allocator = arena->allocator};
    bool is_sound = true;
    for (uint64_t rest = bytes_little_endian(stored); rest != 0 && is_sound; rest &= rest - 1) {
        size_t index = (size_t)__builtin_ctzll(rest);
        is_sound = index < reader->logged->label_count && reader->labels[index].state == CELL_VALUE;
        buffer_put_text(&joined, joined.length > 0 ? "," : "");
        buffer_put(&joined, is_sound ? reader->labels[index].bytes : bytes_of_text(""));
    }
    Bytes text = buffer_move_to(&joined, arena);
    *cell = is_sound ? cell_of_bytes(text) : MALFORMED_VALUE;
}

void value_read_edited(Bytes before, Bytes edits, Cell *cell, Arena *arena)
{
    JsonNode document = json_node_of(before);
    cell->state = CELL_VALUE;
    if (!json_diff_apply(&document, edits, arena) ||
        !json_node_print(&document, before.length + edits.length, &cell->bytes, arena))
        *cell = (Cell){
            CELL_UNREADABLE,
            .reason =
                "its stored form is malformed, or nests deeper than the limit of 150 levels. Set "
                "event.converting.failure.handling.mode=warn to send NULL"};
}

static void read_json(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    value_read_edited(stored, (Bytes){"", 0}, cell, arena);
}

void value_read_geometry(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    Cursor cursor = cursor_on(stored);
    uint32_t srid = (uint32_t)cursor_number(&cursor, SRID_SIZE);
    *cell = (Cell){.geometry = {cursor.rest, srid, FIGURE_PLAIN}};
}

static char *put_inet4(char *out, const unsigned char *address)
{
    for (int i = 0; i < INET4_SIZE; i++)
        out = digits_of_unsigned(copy_text(out, i ? "." : ""), address[i]);
    return out;
}

/* Unlike inet_ntop(), MariaDB also shortens a single group of zeros. */
static char *put_inet6(char *out, const unsigned char *address)
{
    enum { GROUP_COUNT = 8 };
    unsigned groups[GROUP_COUNT];
    int gap = -1;
    int gap_length = 0;
    for (int i = 0, run = 0; i < GROUP_COUNT; i++) {
        groups[i] = (unsigned)bytes_big_endian((Bytes){(const char *)address + (size_t)i * 2, 2});
        run = groups[i] ? 0 : run + 1;
        if (run > gap_length)
            gap = i + 1 - (gap_length = run);
    }
    for (int i = 0; i < GROUP_COUNT; i++) {
        if (i == gap) {
            out = copy_text(out, i ? ":" : "::");
            i += gap_length - 1;
        } else if (i == 6 && gap == 0 &&
                   (gap_length == 6 || (gap_length == 5 && groups[5] == 0xffff))) {
            return put_inet4(out, address + INET6_SIZE - INET4_SIZE);
        } else {
            out += snprintf(out, sizeof "ffff:", i + 1 < GROUP_COUNT ? "%x:" : "%x",
                            groups[i] & 0xffff);
        }
    }
    return out;
}

static void read_inet(const ValueReader *reader, Bytes stored, Cell *cell, Arena *arena)
{
    read_padded(reader, stored, cell, arena);
    char *text = arena_take(arena, sizeof "ffff:" * 8);
    if (cell->state == CELL_VALUE)
        *cell = cell_of_span(text, (reader->logged->size == INET4_SIZE ? put_inet4 : put_inet6)(
                                       text, (const unsigned char *)cell->bytes.data));
}

static void choose(ValueReader *reader, ReadValue *read, Column *column, ColumnType type)
{
    reader->read = read;
    column->type = type;
}

static void init_integer(ValueReader *reader, Column *column)
{
    static const ColumnType signed_types[] = {[1] = COLUMN_INT8,
                                              [2] = COLUMN_INT16,
                                              [3] = COLUMN_INT32,
                                              [4] = COLUMN_INT32,
                                              [8] = COLUMN_INT64};
    static const ColumnType unsigned_types[] = {[1] = COLUMN_INT16,
                                                [2] = COLUMN_INT32,
                                                [3] = COLUMN_INT32,
                                                [4] = COLUMN_INT64,
                                                [8] = COLUMN_UINT64};
    if (reader->logged->is_unsigned)
        choose(reader, read_unsigned, column, unsigned_types[reader->logged->size]);
    else
        choose(reader, read_signed, column, signed_types[reader->logged->size]);
}

/* The log shows MariaDB's UUID and INET types as plain BINARY. */
static void init_string(ValueReader *reader, const char *declared, Column *column)
{
    const LoggedColumn *logged = reader->logged;
    bool is_binary = charset_is_binary(reader->charset);
    if (logged->type == LOGGED_VARCHAR_COMPRESSED || logged->type == LOGGED_BLOB_COMPRESSED)
        choose(reader, read_compressed, column, is_binary ? COLUMN_BINARY : COLUMN_TEXT);
    else if (!is_binary)
        choose(reader, read_text, column, COLUMN_TEXT);
    else if (logged->type != LOGGED_STRING)
        choose(reader, read_bytes, column, COLUMN_BINARY);
    else if (strcmp(declared, logged->size == INET4_SIZE ? "inet4" : "inet6") == 0 &&
             (logged->size == INET4_SIZE || logged->size == INET6_SIZE))
        choose(reader, read_inet, column, COLUMN_TEXT);
    else
        choose(reader, read_padded, column,
               strcmp(declared, "uuid") == 0 && logged->size == UUID_SIZE ? COLUMN_UUID
                                                                          : COLUMN_BINARY);
}

/* In a schema, Debezium puts a backslash before each comma of a label. */
static void init_labels(Arena *arena, ValueReader *reader, Column *column)
{
    const LoggedColumn *logged = reader->logged;
    const char **shown = ARENA_NEW(arena, const char *, logged->label_count);
    reader->labels = ARENA_NEW(arena, Cell, logged->label_count);
    for (size_t i = 0; i < logged->label_count; i++) {
        charset_convert(reader->charset, logged->labels[i], &reader->labels[i], arena);
        Bytes label =
            reader->labels[i].state == CELL_VALUE ? reader->labels[i].bytes : bytes_of_text("?");
        ByteBuffer escaped = {.allocator = arena->allocator};
        for (size_t at = 0; at < label.length; at++)
            buffer_put(&escaped,
                       label.data[at] == ',' ? bytes_of_text("\\,") : (Bytes){label.data + at, 1});
        shown[i] = buffer_move_to(&escaped, arena).data;
    }
    column->labels = shown;
    column->label_count = logged->label_count;
    choose(reader, logged->type == LOGGED_ENUM ? read_enum : read_set, column,
           logged->type == LOGGED_ENUM ? COLUMN_ENUM : COLUMN_SET);
}

const char *value_reader_init(Arena *arena, ValueReader *reader, const LoggedColumn *logged,
                              const char *declared, const Charsets *charsets, Column *column)
{
    *reader =
        (ValueReader){.logged = logged, .charset = charsets_find(charsets, logged->collation)};
    column->precision = logged->precision;
    column->scale = logged->scale;
    switch (logged->type) {
    case LOGGED_TINY:
    case LOGGED_SHORT:
    case LOGGED_INT24:
    case LOGGED_LONG:
    case LOGGED_LONGLONG:
        init_integer(reader, column);
        break;
    case LOGGED_FLOAT:
        /* Debezium widens FLOAT(M,D). */
        choose(reader, read_float, column,
               text_starts_with_any_case(declared, "float(") ? COLUMN_FLOAT64 : COLUMN_FLOAT32);
        break;
    case LOGGED_DOUBLE:
        choose(reader, read_double, column, COLUMN_FLOAT64);
        break;
    case LOGGED_DECIMAL:
        choose(reader, read_decimal, column, COLUMN_DECIMAL);
        break;
    case LOGGED_BIT:
        choose(reader, logged->precision == 1 ? read_unsigned : value_read_bits, column,
               logged->precision == 1 ? COLUMN_BOOLEAN : COLUMN_BITS);
        break;
    case LOGGED_JSON:
        choose(reader, read_json, column, COLUMN_JSON);
        break;
    case LOGGED_GEOMETRY:
        choose(reader, value_read_geometry, column,
               logged->is_point ? COLUMN_POINT : COLUMN_GEOMETRY);
        break;
    case LOGGED_VECTOR:
        choose(reader, read_bytes, column, COLUMN_FLOAT_VECTOR);
        break;
    case LOGGED_ENUM:
    case LOGGED_SET:
    case LOGGED_STRING:
    case LOGGED_VARCHAR:
    case LOGGED_VARCHAR_COMPRESSED:
    case LOGGED_BLOB:
    case LOGGED_BLOB_COMPRESSED:
        if (!reader->charset)
            return "has a collation that the server does not list. Leave the table out with "
                   "table.exclude.list";
        if (logged->type == LOGGED_ENUM || logged->type == LOGGED_SET)
            init_labels(arena, reader, column);
        else
            init_string(reader, declared, column);
        break;
    default:
        return value_temporal_init(reader, declared, column);
    }
    return NULL;
}
