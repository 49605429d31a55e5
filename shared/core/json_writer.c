#include "core/json_writer.h"

#include "core/digits.h"
#include "core/floating.h"
#include "core/utf8.h"

#include <math.h>

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Jackson also escapes characters outside the basic plane, whose first byte is 0xF0 or above. */
static bool needs_escape(unsigned char byte)
{
    return byte < 0x20 || byte == '"' || byte == '\\' || byte >= 0xf0;
}

static bool word_needs_escape(uint64_t word)
{
    uint64_t quotes = word ^ EVERY_BYTE('"');
    uint64_t backslashes = word ^ EVERY_BYTE('\\');
    uint64_t found = ((word - EVERY_BYTE(0x20)) & ~word) | ((quotes - EVERY_BYTE(1)) & ~quotes) |
                     ((backslashes - EVERY_BYTE(1)) & ~backslashes) |
                     (word & word << 1 & word << 2 & word << 3);
    return (found & EVERY_BYTE(0x80)) != 0;
}

static char *escape_first(char *out, Bytes *text)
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

void json_put_string(ByteBuffer *out, Bytes text)
{
    /* Room for the rest unescaped, the longest escape and the quotes. */
    enum { SLACK = 16 };
    char *end = buffer_reserve(out, text.length + SLACK);
    *end++ = '"';
    for (;;) {
        for (uint64_t word; text.length >= sizeof word; text.length -= sizeof word) {
            memcpy(&word, text.data, sizeof word);
            if (word_needs_escape(word))
                break;
            memcpy(end, &word, sizeof word);
            end += sizeof word;
            text.data += sizeof word;
        }
        for (; text.length > 0 && !needs_escape((unsigned char)*text.data); text.length--)
            *end++ = *text.data++;
        if (text.length == 0)
            break;
        buffer_end_at(out, escape_first(end, &text));
        end = buffer_reserve(out, text.length + SLACK);
    }
    *end++ = '"';
    buffer_end_at(out, end);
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
    static const char *const type_names[] = {
        [SCHEMA_BOOLEAN] = "boolean", [SCHEMA_INT8] = "int8",     [SCHEMA_INT16] = "int16",
        [SCHEMA_INT32] = "int32",     [SCHEMA_INT64] = "int64",   [SCHEMA_FLOAT32] = "float",
        [SCHEMA_FLOAT64] = "double",  [SCHEMA_STRING] = "string", [SCHEMA_BYTES] = "bytes",
        [SCHEMA_STRUCT] = "struct",
    };
    buffer_format(out, "{\"type\":\"%s\"", type_names[schema->type]);
    if (schema->type == SCHEMA_STRUCT) {
        buffer_put_text(out, ",\"fields\":[");
        for (size_t i = 0; i < schema->field_count; i++) {
            if (i > 0)
                buffer_put_byte(out, ',');
            put_schema(writer, out, schema->fields[i].schema, schema->fields[i].name, scratch);
        }
        buffer_put_byte(out, ']');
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
