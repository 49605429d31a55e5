#include "core/mapping_kinds.h"

#include "core/digits.h"
#include "core/utf8.h"

static const char *uuid_as_text(const Mapping *mapping, const Cell *cell, Cell *value,
                                Arena *scratch)
{
    (void)mapping;
    char *text = arena_take(scratch, UUID_TEXT_LENGTH);
    *value = cell_of_span(text, digits_uuid(text, (const unsigned char *)cell->bytes.data));
    return NULL;
}

static const char *binary_as_text(const Mapping *mapping, const Cell *cell, Cell *value,
                                  Arena *scratch)
{
    BinaryMode mode = mapping->options->binary_mode;
    char *text = arena_take(scratch, mode == BINARY_HEX ? cell->bytes.length * 2
                                                        : base64_length(cell->bytes.length));
    char *end = mode == BINARY_HEX
                    ? digits_hex(text, cell->bytes)
                    : digits_base64(text, cell->bytes, mode == BINARY_BASE64_URL_SAFE);
    *value = cell_of_span(text, end);
    return NULL;
}

static void map_binary(Arena *arena, Mapping *mapping)
{
    bool as_bytes = mapping->options->binary_mode == BINARY_BYTES;
    mapping->schema = schema_new(arena, as_bytes ? SCHEMA_BYTES : SCHEMA_STRING);
    mapping->convert = as_bytes ? NULL : binary_as_text;
}

static Schema *enum_schema(Arena *arena, const Column *column)
{
    ByteBuffer allowed = {.allocator = arena->allocator};
    for (size_t i = 0; i < column->label_count; i++)
        buffer_format(&allowed, "%s%s", i ? "," : "", column->labels[i]);
    Schema *schema = schema_new_named(arena, SCHEMA_STRING, DEBEZIUM_DATA_TYPE("Enum"));
    schema_add_parameter(arena, schema, "allowed", buffer_move_to(&allowed, arena).data);
    return schema;
}

static void map_type(Arena *arena, Mapping *mapping)
{
    static const SchemaType plain_types[] = {
        [COLUMN_BOOLEAN] = SCHEMA_BOOLEAN, [COLUMN_INT16] = SCHEMA_INT16,
        [COLUMN_INT32] = SCHEMA_INT32,     [COLUMN_INT64] = SCHEMA_INT64,
        [COLUMN_FLOAT32] = SCHEMA_FLOAT32, [COLUMN_FLOAT64] = SCHEMA_FLOAT64,
        [COLUMN_TEXT] = SCHEMA_STRING,
    };
    switch (mapping->column->type) {
    case COLUMN_BOOLEAN:
    case COLUMN_INT16:
    case COLUMN_INT32:
    case COLUMN_INT64:
    case COLUMN_FLOAT32:
    case COLUMN_FLOAT64:
    case COLUMN_TEXT:
        mapping->schema = schema_new(arena, plain_types[mapping->column->type]);
        break;
    case COLUMN_JSON:
        mapping->schema = schema_new_named(arena, SCHEMA_STRING, DEBEZIUM_DATA_TYPE("Json"));
        break;
    case COLUMN_XML:
        mapping->schema = schema_new_named(arena, SCHEMA_STRING, DEBEZIUM_DATA_TYPE("Xml"));
        break;
    case COLUMN_ENUM:
        mapping->schema = enum_schema(arena, mapping->column);
        break;
    case COLUMN_UUID:
        mapping->schema = schema_new_named(arena, SCHEMA_STRING, DEBEZIUM_DATA_TYPE("Uuid"));
        mapping->convert = uuid_as_text;
        break;
    case COLUMN_BINARY:
    case COLUMN_UNKNOWN:
        map_binary(arena, mapping);
        break;
    case COLUMN_DECIMAL:
    case COLUMN_MONEY:
        map_decimal(arena, mapping);
        break;
    case COLUMN_DATE:
    case COLUMN_TIME:
    case COLUMN_ZONED_TIME:
    case COLUMN_TIMESTAMP:
    case COLUMN_ZONED_TIMESTAMP:
    case COLUMN_INTERVAL:
        map_temporal(arena, mapping);
        break;
    }
}

/* Zero, false, empty or the epoch: every member of a zeroed cell reads as one of them. */
static Cell zero_cell(void)
{
    Cell cell;
    memset(&cell, 0, sizeof cell);
    return cell;
}

/* What Debezium shows as the default of a column whose default is computed. */
static Cell stand_in(const Column *column)
{
    static const char nil_uuid[16];
    if (column->type == COLUMN_JSON)
        return cell_of_text("{}");
    if (column->type == COLUMN_UUID)
        return cell_of_bytes((Bytes){nil_uuid, sizeof nil_uuid});
    if (column->type == COLUMN_DECIMAL)
        return (Cell){.decimal = {.scale = 1}};
    return zero_cell();
}

static const Cell *convert_default(Arena *arena, const Mapping *mapping)
{
    const Column *column = mapping->column;
    if (column->default_kind == DEFAULT_NONE || mapping->schema->type == SCHEMA_STRUCT)
        return NULL;
    Cell cell = column->default_kind == DEFAULT_LITERAL ? column->default_value : stand_in(column);
    Mapping rounding = *mapping;
    rounding.may_round = true;
    Cell *value = ARENA_NEW(arena, Cell, 1);
    return mapping_apply(&rounding, &cell, value, arena) || value->state != CELL_VALUE ? NULL
                                                                                       : value;
}

static Cell make_filler(Arena *arena, const Mapping *mapping)
{
    if (mapping->schema->optional)
        return cell_of_state(CELL_NULL);
    if (mapping->schema->default_value)
        return *mapping->schema->default_value;
    if (mapping->column->type == COLUMN_ZONED_TIMESTAMP)
        return cell_of_text("1970-01-01T00:00:00Z"); /* no fraction, unlike any real value */
    Cell zero = zero_cell();
    Cell filler = zero;
    if (mapping->column->type != COLUMN_UUID)
        mapping_apply(mapping, &zero, &filler, arena);
    return filler;
}

static Cell make_placeholder(Arena *arena, const Mapping *mapping)
{
    Bytes rest = mapping->options->placeholder;
    if (mapping->schema->type == SCHEMA_BYTES && !mapping->schema->name)
        return cell_of_bytes(rest);
    if (mapping->schema->type != SCHEMA_STRING)
        return cell_of_state(CELL_UNAVAILABLE);

    /* A placeholder given in hex need not be text. */
    ByteBuffer text = {.allocator = arena->allocator};
    for (size_t valid; (valid = utf8_valid_prefix(rest)) < rest.length;) {
        buffer_put(&text, (Bytes){rest.data, valid});
        utf8_put(&text, 0xfffd);
        rest = (Bytes){rest.data + valid + 1, rest.length - valid - 1};
    }
    buffer_put(&text, rest);
    return cell_of_bytes(buffer_move_to(&text, arena));
}

const Mapping *mapping_new(Arena *arena, const Options *options, const Column *column)
{
    if (column->type == COLUMN_UNKNOWN && !options->include_unknown_types)
        return NULL;
    Mapping *mapping = ARENA_NEW(arena, Mapping, 1);
    mapping->options = options;
    mapping->column = column;
    map_type(arena, mapping);
    mapping->schema->optional = column->nullable;
    mapping->schema->default_value = convert_default(arena, mapping);
    mapping->filler = make_filler(arena, mapping);
    mapping->placeholder = make_placeholder(arena, mapping);
    return mapping;
}

const char *mapping_apply(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    switch (cell->state) {
    case CELL_NULL:
        *value = *cell;
        return mapping->schema->optional ? NULL
                                         : "it is NULL although the column is NOT NULL. Leave the "
                                           "column out with column.exclude.list";
    case CELL_OMITTED:
        *value = mapping->filler;
        return NULL;
    case CELL_UNAVAILABLE:
        *value = mapping->placeholder;
        return value->state == CELL_VALUE
                   ? NULL
                   : "the log does not repeat this unchanged large value, and its type cannot hold "
                     "the placeholder. Set decimal.handling.mode=string";
    case CELL_UNREADABLE:
        return cell->reason;
    default:
        if (mapping->convert)
            return mapping->convert(mapping, cell, value, scratch);
        *value = *cell;
        return NULL;
    }
}
