#include "json_document.h"

#include "core/digits.h"
#include "core/floating.h"
#include "core/json_writer.h"
#include "core/utf8.h"
#include "stored_number.h"
#include "table_map.h"

#include <inttypes.h>
#include <math.h>

enum {
    SMALL_OBJECT,
    LARGE_OBJECT,
    SMALL_ARRAY,
    LARGE_ARRAY,
    LITERAL,
    INT16,
    UINT16,
    INT32,
    UINT32,
    INT64,
    UINT64,
    DOUBLE,
    STRING,
    OPAQUE = 15,
};

typedef struct JsonPrinter {
    Arena *arena;
    ByteBuffer out;
    size_t length_max; /* offsets may overlap, so a small input could otherwise print without end */
} JsonPrinter;

JsonNode json_node_of(Bytes binary)
{
    if (binary.length == 0)
        return (JsonNode){.type = LITERAL, .data = {"", 1}};
    return (JsonNode){.type = (unsigned char)*binary.data,
                      .data = {binary.data + 1, binary.length - 1}};
}

bool json_node_is_object(const JsonNode *node)
{
    return node->type == SMALL_OBJECT || node->type == LARGE_OBJECT;
}

bool json_node_is_array(const JsonNode *node)
{
    return node->type == SMALL_ARRAY || node->type == LARGE_ARRAY;
}

static Cursor cursor_at(Bytes whole, uint64_t offset)
{
    Cursor cursor = cursor_on(whole);
    cursor_take(&cursor, offset);
    return cursor;
}

/* A count and a size, the place of each key, then the type of each value with its place or, if it
 * is small, the value itself. */
bool json_node_open(JsonNode *node, Arena *arena)
{
    if (node->is_open)
        return true;
    size_t width = node->type == LARGE_OBJECT || node->type == LARGE_ARRAY ? 4 : 2;
    Cursor header = cursor_on(node->data);
    uint64_t count = cursor_number(&header, width);
    Bytes whole = {node->data.data, cursor_number(&header, width)};
    Cursor keys =
        cursor_on(cursor_take(&header, json_node_is_object(node) ? count * (width + 2) : 0));
    Cursor values = cursor_on(cursor_take(&header, count * (1 + width)));
    if (header.failed || whole.length > node->data.length)
        return false;

    node->children = ARENA_NEW(arena, JsonNode, count);
    for (JsonNode *child = node->children; child < node->children + count; child++) {
        child->type = cursor_byte(&values);
        child->data = cursor_take(&values, width);
        if (child->type < LITERAL || child->type > (width == 4 ? UINT32 : UINT16)) {
            /* A value that began among these entries could open them again at each level. */
            uint64_t offset = bytes_little_endian(child->data);
            if (offset < node->data.length - header.rest.length)
                return false;
            child->data = cursor_at(whole, offset).rest;
        }
        Cursor key = cursor_at(whole, cursor_number(&keys, width));
        child->key = cursor_take(&key, cursor_number(&keys, 2));
        if (key.failed)
            return false;
    }
    node->child_count = count;
    node->is_open = true;
    return true;
}

/* Its length has seven bits in each byte. */
static Bytes take_counted(Cursor *cursor)
{
    uint64_t length = 0;
    for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 35; shift += 7)
        length |= (uint64_t)((byte = cursor_byte(cursor)) & 0x7f) << shift;
    return cursor_take(cursor, length);
}

static bool print_string(JsonPrinter *printer, Bytes text)
{
    if (!utf8_is_valid(text))
        return false;
    json_put_lightly_escaped(&printer->out, text);
    return true;
}

static bool print_decimal(JsonPrinter *printer, Cursor stored)
{
    int32_t precision = (int32_t)cursor_byte(&stored);
    int32_t scale = (int32_t)cursor_byte(&stored);
    Bytes digits = cursor_take(&stored, stored_decimal_size(precision, scale));
    Decimal decimal;
    if (digits.length == 0 ||
        !stored_decimal_read(digits, precision, scale, &decimal, printer->arena))
        return false;
    buffer_put(&printer->out, decimal_plain_text(printer->arena, decimal));
    return true;
}

static bool print_temporal(JsonPrinter *printer, unsigned type, Cursor stored)
{
    int64_t packed = (int64_t)cursor_number(&stored, 8);
    WallClock clock = stored_datetime_unpack(packed);
    buffer_put_byte(&printer->out, '"');
    if (type == LOGGED_OLD_TIME)
        clock.micros = stored_time_unpack(packed);
    else
        buffer_format(&printer->out, "%04" PRId64 "-%02u-%02u%s", clock.date.year, clock.date.month,
                      clock.date.day, type == LOGGED_DATE ? "" : " ");
    if (type != LOGGED_DATE)
        buffer_end_at(
            &printer->out,
            calendar_time_text(buffer_reserve(&printer->out, CALENDAR_TEXT_MAX), clock.micros, 6));
    buffer_put_byte(&printer->out, '"');
    return !stored.failed;
}

/* A value of one of the server's own types. */
static bool print_opaque(JsonPrinter *printer, Cursor *cursor)
{
    enum { LOGGED_VAR_STRING = 253, LINE_BYTES = 57 };
    unsigned type = cursor_byte(cursor);
    Bytes stored = take_counted(cursor);
    if (type == LOGGED_DECIMAL)
        return print_decimal(printer, cursor_on(stored));
    if (type == LOGGED_DATE || type == LOGGED_OLD_TIME || type == LOGGED_OLD_DATETIME ||
        type == LOGGED_OLD_TIMESTAMP)
        return print_temporal(printer, type, cursor_on(stored));
    if (type == LOGGED_VAR_STRING && print_string(printer, stored))
        return true;
    buffer_format(&printer->out, "\"base64:type%u:", type);
    for (Cursor rest = cursor_on(stored); rest.rest.length > 0;) {
        Bytes line =
            cursor_take(&rest, rest.rest.length < LINE_BYTES ? rest.rest.length : LINE_BYTES);
        buffer_end_at(
            &printer->out,
            digits_base64(buffer_reserve(&printer->out, base64_length(line.length)), line, false));
        buffer_put_text(&printer->out, rest.rest.length > 0 ? "\\n" : "");
    }
    buffer_put_byte(&printer->out, '"');
    return true;
}

static bool print_scalar(JsonPrinter *printer, unsigned type, Cursor *cursor)
{
    static const char *const literals[] = {"null", "true", "false"};
    if (type == STRING)
        return print_string(printer, take_counted(cursor));
    if (type == OPAQUE)
        return print_opaque(printer, cursor);
    char *end = buffer_reserve(&printer->out, FLOATING_TEXT_MAX);
    size_t size = type == LITERAL ? 1 : type <= UINT16 ? 2 : type <= UINT32 ? 4 : 8;
    uint64_t bits = cursor_number(cursor, size);
    double real;
    memcpy(&real, &bits, sizeof real);
    if (type == LITERAL && bits < COUNT_OF(literals))
        end = copy_text(end, literals[bits]);
    else if (type == INT16 || type == INT32 || type == INT64)
        end = digits_of_signed(end, sign_extend(bits, size));
    else if (type == UINT16 || type == UINT32 || type == UINT64)
        end = digits_of_unsigned(end, bits);
    else if (type == DOUBLE && isfinite(real))
        end = floating_text_of_double(end, real);
    else
        return false;
    buffer_end_at(&printer->out, end);
    return true;
}

static bool print_node(JsonPrinter *printer, JsonNode *node, int depth)
{
    bool is_object = json_node_is_object(node);
    if (depth > JSON_DEPTH_MAX || printer->out.length > printer->length_max)
        return false;
    if (!is_object && !json_node_is_array(node)) {
        Cursor cursor = cursor_on(node->data);
        return print_scalar(printer, node->type, &cursor) && !cursor.failed;
    }
    if (!json_node_open(node, printer->arena))
        return false;
    buffer_put_byte(&printer->out, is_object ? '{' : '[');
    for (size_t i = 0; i < node->child_count; i++) {
        buffer_put_text(&printer->out, i ? "," : "");
        if (is_object && !print_string(printer, node->children[i].key))
            return false;
        buffer_put_text(&printer->out, is_object ? ":" : "");
        if (!print_node(printer, &node->children[i], depth + 1))
            return false;
    }
    buffer_put_byte(&printer->out, is_object ? '}' : ']');
    return true;
}

bool json_node_print(JsonNode *node, size_t size, Bytes *text, Arena *arena)
{
    /* An escape makes six bytes of one, and nothing else grows as much. */
    JsonPrinter printer = {arena, {.allocator = arena->allocator}, size * 8 + 64};
    bool printed = print_node(&printer, node, 0);
    *text = buffer_move_to(&printer.out, arena);
    return printed;
}
