#include "core/json_writer.h"

#include "core/digits.h"
#include "core/floating.h"
#include "core/utf8.h"

#include <endian.h>
#include <math.h>

/* Sixteen bytes at a time. The compiler picks the instructions. */
typedef unsigned char Chunk __attribute__((vector_size(16)));

/* How many bytes come before the first that needs an escape. Jackson also escapes characters
 * outside the basic plane, whose first byte is 0xF0 or above. */
static inline size_t plain_prefix(Chunk chunk)
{
    Chunk marks = (Chunk)((chunk < 0x20) | (chunk == '"') | (chunk == '\\') | (chunk >= 0xf0));
    uint64_t halves[2];
    memcpy(halves, &marks, sizeof halves);
    if (halves[0])
        return (size_t)__builtin_ctzll(le64toh(halves[0])) / 8;
    return halves[1] ? 8 + (size_t)__builtin_ctzll(le64toh(halves[1])) / 8 : sizeof chunk;
}

static bool needs_escape(unsigned char byte)
{
    return byte < 0x20 || byte == '"' || byte == '\\' || byte >= 0xf0;
}

/* Copies the start of `text` that needs no escape, and returns its length. */
static inline size_t copy_plain(char *out, Bytes text)
{
    size_t at = 0;
    if (text.length < sizeof(Chunk)) {
        for (; at < text.length && !needs_escape((unsigned char)text.data[at]); at++)
            out[at] = text.data[at];
        return at;
    }
    /* The last chunk overlaps the one before it, so that nothing is read past the end. */
    for (size_t last = text.length - sizeof(Chunk);;
         at = at + sizeof(Chunk) < last ? at + sizeof(Chunk) : last) {
        Chunk chunk;
        memcpy(&chunk, text.data + at, sizeof chunk);
        memcpy(out + at, &chunk, sizeof chunk);
        size_t plain = plain_prefix(chunk);
        if (plain < sizeof chunk || at == last)
            return at + plain;
    }
}

enum { ESCAPE_SIZE_MAX = sizeof "\\uD83D\\uDE00" };

static inline char *escape_first(char *out, Bytes *text)
{
    static const char short_forms[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n',  ['\f'] = 'f',
        ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\',
    };
    unsigned char byte = (unsigned char)*text->data;
    if (byte < sizeof short_forms && short_forms[byte]) {
        text->data++;
        text->length--;
        *out++ = '\\';
        *out++ = short_forms[byte];
        return out;
    }
    uint16_t units[2];
    int count = utf8_take_units(text, units);
    for (int i = 0; i < count; i++) {
        out = copy_text(out, "\\u");
        for (int shift = 12; shift >= 0; shift -= 4)
            *out++ = "0123456789ABCDEF"[units[i] >> shift & 15];
    }
    return out;
}

static inline void put_string(ByteBuffer *out, Bytes text, bool escapes_astral)
{
    /* Room for the rest unescaped, the longest escape and the quotes. */
    enum { SLACK = 16 };
    char *end = buffer_reserve(out, text.length + SLACK);
    *end++ = '"';
    for (;;) {
        size_t plain = copy_plain(end, text);
        end += plain;
        text = (Bytes){text.data + plain, text.length - plain};
        if (text.length == 0)
            break;
        if (escapes_astral || (unsigned char)*text.data < 0xf0) {
            end = escape_first(end, &text);
        } else {
            *end++ = *text.data++;
            text.length--;
        }
        buffer_end_at(out, end);
        end = buffer_reserve(out, text.length + SLACK);
    }
    *end++ = '"';
    buffer_end_at(out, end);
}

void json_put_string(ByteBuffer *out, Bytes text)
{
    put_string(out, text, true);
}

size_t json_string_size(Bytes text)
{
    size_t size = 0;
    while (text.length > 0) {
        char escape[ESCAPE_SIZE_MAX];
        if (needs_escape((unsigned char)*text.data)) {
            size += (size_t)(escape_first(escape, &text) - escape);
        } else {
            size++;
            text = (Bytes){text.data + 1, text.length - 1};
        }
    }
    return size;
}

void json_put_lightly_escaped(ByteBuffer *out, Bytes text)
{
    put_string(out, text, false);
}

void json_put_text(ByteBuffer *out, const char *text)
{
    json_put_string(out, bytes_of_text(text));
}

void json_put_member(ByteBuffer *out, const char *name, const char *text)
{
    if (!text)
        return;
    buffer_format(out, ",\"%s\":", name);
    json_put_text(out, text);
}

void json_put_parameters(ByteBuffer *out, const char *name, const Schema *schema)
{
    if (schema->parameter_count == 0)
        return;
    buffer_format(out, ",\"%s\":", name);
    for (size_t i = 0; i < schema->parameter_count; i++) {
        buffer_put_byte(out, i ? ',' : '{');
        json_put_text(out, schema->parameters[i].name);
        buffer_put_byte(out, ':');
        json_put_text(out, schema->parameters[i].value);
    }
    buffer_put_byte(out, '}');
}

static void put_real(ByteBuffer *out, const Schema *schema, double real)
{
    bool quoted = !isfinite(real);
    char *end = buffer_reserve(out, FLOATING_TEXT_MAX);
    if (quoted)
        *end++ = '"';
    end = schema->type == SCHEMA_FLOAT32 ? floating_text_of_float(end, (float)real)
                                         : floating_text_of_double(end, real);
    if (quoted)
        *end++ = '"';
    buffer_end_at(out, end);
}

/* A map whose keys are not strings is an array of pairs. */
static void put_list(const Writer *writer, ByteBuffer *out, const Schema *schema, const Cell *value,
                     Arena *scratch)
{
    bool is_object = schema->type == SCHEMA_MAP && !schema->keys;
    const Cell *item = value->list.items;
    buffer_put_byte(out, is_object ? '{' : '[');
    for (size_t i = 0; i < value->list.count; i++) {
        if (i > 0)
            buffer_put_byte(out, ',');
        if (is_object) {
            json_put_string(out, item++->bytes);
            buffer_put_byte(out, ':');
        } else if (schema->keys) {
            buffer_put_byte(out, '[');
            writer_put(writer, out, schema->keys, item++, scratch);
            buffer_put_byte(out, ',');
        }
        writer_put(writer, out, schema->items, item++, scratch);
        if (schema->keys)
            buffer_put_byte(out, ']');
    }
    buffer_put_byte(out, is_object ? '}' : ']');
}

void json_write_value(const Writer *writer, ByteBuffer *out, const Schema *schema,
                      const Cell *value, Arena *scratch)
{
    switch (schema->type) {
    case SCHEMA_BOOLEAN:
        buffer_put_text(out, value->integer ? "true" : "false");
        break;
    case SCHEMA_INT8:
    case SCHEMA_INT16:
    case SCHEMA_INT32:
    case SCHEMA_INT64:
        buffer_end_at(out, digits_of_signed(buffer_reserve(out, INTEGER_TEXT_MAX), value->integer));
        break;
    case SCHEMA_FLOAT32:
    case SCHEMA_FLOAT64:
        put_real(out, schema, value->real);
        break;
    case SCHEMA_STRING:
        json_put_string(out, value->bytes);
        break;
    case SCHEMA_BYTES: {
        char *end = buffer_reserve(out, base64_length(value->bytes.length) + 2);
        *end++ = '"';
        end = digits_base64(end, value->bytes, false);
        *end++ = '"';
        buffer_end_at(out, end);
        break;
    }
    case SCHEMA_STRUCT:
        writer_put_struct(writer, out, schema, value, scratch);
        break;
    case SCHEMA_ARRAY:
    case SCHEMA_MAP:
        put_list(writer, out, schema, value, scratch);
        break;
    }
}

static void write_value_with_numeric_decimals(const Writer *writer, ByteBuffer *out,
                                              const Schema *schema, const Cell *value,
                                              Arena *scratch)
{
    if (schema->type == SCHEMA_BYTES && schema_is_named(schema, CONNECT_TYPE("Decimal")))
        buffer_put(out, decimal_java_text(scratch, schema_read_decimal(scratch, schema, value)));
    else
        json_write_value(writer, out, schema, value, scratch);
}

static void put_schema(const Writer *writer, ByteBuffer *out, const Schema *schema,
                       const char *field_name, Arena *scratch)
{
    buffer_format(out, "{\"type\":\"%s\"", schema_type_name(schema->type));
    if (schema->type == SCHEMA_STRUCT) {
        buffer_put_text(out, ",\"fields\":[");
        for (size_t i = 0; i < schema->field_count; i++) {
            if (i > 0)
                buffer_put_byte(out, ',');
            put_schema(writer, out, schema->fields[i].schema, schema->fields[i].name, scratch);
        }
        buffer_put_byte(out, ']');
    } else if (schema->items) {
        if (schema->type == SCHEMA_MAP) {
            buffer_put_text(out, ",\"keys\":");
            put_schema(writer, out, schema->keys ? schema->keys : &(Schema){.type = SCHEMA_STRING},
                       NULL, scratch);
        }
        buffer_put_text(out, schema->type == SCHEMA_MAP ? ",\"values\":" : ",\"items\":");
        put_schema(writer, out, schema->items, NULL, scratch);
    }
    buffer_put_text(out, schema->optional ? ",\"optional\":true" : ",\"optional\":false");
    json_put_member(out, "name", schema->name);
    if (schema->version)
        buffer_format(out, ",\"version\":%d", schema->version);
    json_put_member(out, "doc", schema->doc);
    json_put_parameters(out, "parameters", schema);
    if (schema->default_value) {
        buffer_put_text(out, ",\"default\":");
        writer_put(writer, out, schema, schema->default_value, scratch);
    }
    json_put_member(out, "field", field_name);
    buffer_put_byte(out, '}');
}

static void open_schema_wrapper(const Writer *writer, ByteBuffer *out, const Schema *schema,
                                Arena *scratch)
{
    buffer_put_text(out, "{\"schema\":");
    put_schema(writer, out, schema, NULL, scratch);
    buffer_put_text(out, ",\"payload\":");
}

static void open_object(ByteBuffer *out, const Schema *schema)
{
    (void)schema;
    buffer_put_byte(out, '{');
}

static void open_field(ByteBuffer *out, const Schema *parent, size_t index)
{
    if (index > 0)
        buffer_put_byte(out, ',');
    json_put_text(out, parent->fields[index].name);
    buffer_put_byte(out, ':');
}

static void close_object(ByteBuffer *out)
{
    buffer_put_byte(out, '}');
}

static void write_null(ByteBuffer *out, const Schema *schema)
{
    (void)schema;
    buffer_put_text(out, "null");
}

Writer json_writer(JsonStyle style)
{
    return (Writer){
        .open_document = style.with_schema ? open_schema_wrapper : NULL,
        .close_document = style.with_schema ? close_object : NULL,
        .open_struct = open_object,
        .open_field = open_field,
        .close_struct = close_object,
        .write_null = write_null,
        .write_value =
            style.decimals_as_numbers ? write_value_with_numeric_decimals : json_write_value,
        .null_becomes_default = style.null_becomes_default,
    };
}
