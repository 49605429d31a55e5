/* Debezium can mark only text and a few kinds of array as unavailable, and sends NULL for the rest.
 * Here every type that can be large has a mark, made the same way. */
#include "core/digits.h"
#include "core/mapping_kinds.h"
#include "core/utf8.h"

static bool holds_text(const Schema *schema)
{
    return schema->type == SCHEMA_STRING || schema->type == SCHEMA_MAP ||
           schema->type == SCHEMA_ARRAY ||
           (schema->type == SCHEMA_BYTES && !schema_is_named(schema, CONNECT_TYPE("Decimal"))) ||
           (schema->type == SCHEMA_STRUCT && holds_text(schema->fields[0].schema));
}

/* Text holds the placeholder whole. A list of numbers has one for each of its bytes. */
static Cell mark(Arena *arena, const Schema *schema, Bytes placeholder, size_t at);

static Cell mark_list(Arena *arena, const Schema *schema, Bytes placeholder)
{
    size_t count = holds_text(schema->items) ? 1 : placeholder.length;
    Cell *items = ARENA_NEW(arena, Cell, 2 * count);
    Cell *next = items;
    for (size_t i = 0; i < count; i++) {
        if (schema->type == SCHEMA_MAP)
            *next++ = schema->keys ? cell_of_integer((int64_t)i + 1)
                                   : cell_of_bytes(utf8_repaired(arena, placeholder));
        *next++ = mark(arena, schema->items, placeholder, i);
    }
    return cell_of_list(items, count);
}

static Cell mark_struct(Arena *arena, const Schema *schema, Bytes placeholder, size_t at)
{
    Cell *fields = ARENA_NEW(arena, Cell, schema->field_count);
    for (size_t i = 0; i < schema->field_count; i++) {
        const Schema *field = schema->fields[i].schema;
        bool is_marked = i == 0 || !field->optional || field->type == SCHEMA_BYTES;
        fields[i] = is_marked ? mark(arena, field, placeholder, at) : cell_of_state(CELL_NULL);
    }
    return (Cell){.fields = fields};
}

static Cell mark(Arena *arena, const Schema *schema, Bytes placeholder, size_t at)
{
    Bytes byte = placeholder.length > 0 ? (Bytes){placeholder.data + at, 1} : (Bytes){"", 1};
    switch (schema->type) {
    case SCHEMA_STRING:
        /* A placeholder given in hex need not be text. */
        return cell_of_bytes(utf8_repaired(arena, placeholder));
    case SCHEMA_BYTES:
        return cell_of_bytes(holds_text(schema) ? placeholder : byte);
    case SCHEMA_FLOAT32:
    case SCHEMA_FLOAT64:
        return cell_of_real((signed char)*byte.data);
    case SCHEMA_BOOLEAN:
        return cell_of_integer(*byte.data & 1);
    case SCHEMA_ARRAY:
    case SCHEMA_MAP:
        return mark_list(arena, schema, placeholder);
    case SCHEMA_STRUCT:
        if (schema_is_named(schema, DEBEZIUM_DATA_TYPE("VariableScaleDecimal")))
            return CELL_OF_FIELDS(arena, cell_of_integer(0), cell_of_bytes(byte));
        return mark_struct(arena, schema, placeholder, at);
    default:
        return cell_of_integer((signed char)*byte.data);
    }
}

/* Java's UUID.nameUUIDFromBytes(). */
static Cell as_uuid(Arena *arena, Bytes placeholder)
{
    unsigned char uuid[16] = {0};
    Bytes digest = digest_of(arena, digest_named("MD5"), placeholder);
    if (digest.data)
        memcpy(uuid, digest.data, sizeof uuid);
    char *text = arena_take(arena, UUID_TEXT_LENGTH);
    return cell_of_span(text, digits_versioned_uuid(text, uuid, 3));
}

static bool debezium_sends_null(const Mapping *mapping)
{
    const Mapping *element = mapping->element;
    if (!element)
        return mapping->schema->type != SCHEMA_STRING && mapping->schema->type != SCHEMA_MAP &&
               mapping->column->type != COLUMN_BINARY && mapping->column->type != COLUMN_UNKNOWN;
    return !element->column->has_debezium_placeholder ||
           (element->column->type == COLUMN_BINARY && element->convert) ||
           (element->column->type == COLUMN_DATE &&
            !schema_is_named(element->schema, DEBEZIUM_TIME_TYPE("Date")));
}

Cell mapping_placeholder(Arena *arena, const Mapping *mapping)
{
    const Options *options = mapping->options;
    const Schema *schema = mapping->schema;
    const Column *column = mapping->column;
    if (column->type == COLUMN_DECIMAL && schema->type != SCHEMA_STRING)
        return (Cell){CELL_UNREADABLE,
                      .reason = "the log does not repeat this unchanged large value, and its type "
                                "cannot hold the placeholder. Set decimal.handling.mode=string"};
    if (options->defaults == DEFAULTS_DEBEZIUM && schema->optional &&
        options->converting_failure_mode != FAILURE_FAIL && debezium_sends_null(mapping))
        return cell_of_state(CELL_NULL);

    Cell *only = ARENA_NEW(arena, Cell, 1);
    if (column->type == COLUMN_TEXT_MAP) {
        Schema map = {.type = SCHEMA_MAP, .items = &(Schema){.type = SCHEMA_STRING}};
        Cell pair = mark(arena, &map, options->placeholder, 0);
        mapping->convert(mapping, &pair, only, arena);
        return *only;
    }
    if (column->type == COLUMN_POINT) {
        mapping->convert(mapping, &(Cell){.geometry.wkb = options->placeholder}, only, arena);
        return *only;
    }
    if (!mapping->element || !holds_text(schema->items))
        return mark(arena, schema, options->placeholder, 0);
    *only = column->element->type == COLUMN_UUID ? as_uuid(arena, options->placeholder)
                                                 : mapping->element->placeholder;
    if (only->state != CELL_VALUE)
        *only = mark(arena, schema->items, options->placeholder, 0);
    return cell_of_list(only, 1);
}
