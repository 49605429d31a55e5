#include "core/mapping_kinds.h"

#include "core/digits.h"
#include "core/names.h"

#include <math.h>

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

static Schema *labelled_schema(Arena *arena, const Column *column, const char *name)
{
    ByteBuffer allowed = {.allocator = arena->allocator};
    for (size_t i = 0; i < column->label_count; i++)
        buffer_format(&allowed, "%s%s", i ? "," : "", column->labels[i]);
    Schema *schema = schema_new_named(arena, SCHEMA_STRING, name);
    schema_add_parameter(arena, schema, "allowed", buffer_move_to(&allowed, arena).data);
    return schema;
}

typedef struct TypeRule {
    SchemaType type;
    const char *name;
    void (*map)(Arena *arena, Mapping *mapping); /* for a type that the two above do not settle */
} TypeRule;

static void map_labels(Arena *arena, Mapping *mapping)
{
    bool is_set = mapping->column->type == COLUMN_SET;
    mapping->schema =
        labelled_schema(arena, mapping->column,
                        is_set ? DEBEZIUM_DATA_TYPE("EnumSet") : DEBEZIUM_DATA_TYPE("Enum"));
}

static void map_uuid(Arena *arena, Mapping *mapping)
{
    mapping->schema = schema_new_named(arena, SCHEMA_STRING, DEBEZIUM_DATA_TYPE("Uuid"));
    mapping->convert = uuid_as_text;
}

static void map_bits(Arena *arena, Mapping *mapping)
{
    mapping->schema = schema_new_named(arena, SCHEMA_BYTES, DEBEZIUM_DATA_TYPE("Bits"));
    schema_add_parameter(arena, mapping->schema, "length",
                         arena_format(arena, "%d", mapping->column->precision));
}

static const char *as_array(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    Cell *items = arena_take(scratch, cell->list.count * sizeof *items);
    for (size_t i = 0; i < cell->list.count; i++) {
        const Cell *item = &cell->list.items[i];
        const char *reason =
            item->state == CELL_NULL && !mapping->element->schema->optional
                ? "it holds a NULL, which Debezium's schema for this kind of array forbids. Add "
                  "the column to column.text.form.list"
                : mapping_apply(mapping->element, item, &items[i], scratch);
        if (reason)
            return reason;
    }
    *value = cell_of_list(items, cell->list.count);
    return NULL;
}

static Mapping *map_column(Arena *arena, const Options *options, const Column *column);

static void map_array(Arena *arena, Mapping *mapping)
{
    mapping->element = map_column(arena, mapping->options, mapping->column->element);
    mapping->schema = schema_new(arena, SCHEMA_ARRAY);
    mapping->schema->items = mapping->element->schema;
    mapping->convert = as_array;
}

static void map_type(Arena *arena, Mapping *mapping)
{
    static const TypeRule rules[] = {
        [COLUMN_BOOLEAN] = {.type = SCHEMA_BOOLEAN},
        [COLUMN_INT8] = {.type = SCHEMA_INT8},
        [COLUMN_INT16] = {.type = SCHEMA_INT16},
        [COLUMN_INT32] = {.type = SCHEMA_INT32},
        [COLUMN_INT64] = {.type = SCHEMA_INT64},
        [COLUMN_UINT64] = {.map = map_unsigned},
        [COLUMN_FLOAT32] = {.type = SCHEMA_FLOAT32},
        [COLUMN_FLOAT64] = {.type = SCHEMA_FLOAT64},
        [COLUMN_DECIMAL] = {.map = map_decimal},
        [COLUMN_MONEY] = {.map = map_decimal},
        [COLUMN_TEXT] = {.type = SCHEMA_STRING},
        [COLUMN_PRINTED] = {.type = SCHEMA_STRING},
        [COLUMN_LABEL_PATH] = {.type = SCHEMA_STRING, .name = DEBEZIUM_DATA_TYPE("Ltree")},
        [COLUMN_LEXEMES] = {.type = SCHEMA_STRING, .name = DEBEZIUM_DATA_TYPE("Tsvector")},
        [COLUMN_JSON] = {.type = SCHEMA_STRING, .name = DEBEZIUM_DATA_TYPE("Json")},
        [COLUMN_XML] = {.type = SCHEMA_STRING, .name = DEBEZIUM_DATA_TYPE("Xml")},
        [COLUMN_ENUM] = {.map = map_labels},
        [COLUMN_SET] = {.map = map_labels},
        [COLUMN_UUID] = {.map = map_uuid},
        [COLUMN_BINARY] = {.map = map_binary},
        [COLUMN_BITS] = {.map = map_bits},
        [COLUMN_YEAR] = {.type = SCHEMA_INT32, .name = DEBEZIUM_TIME_TYPE("Year")},
        [COLUMN_DATE] = {.map = map_temporal},
        [COLUMN_TIME] = {.map = map_temporal},
        [COLUMN_ZONED_TIME] = {.map = map_temporal},
        [COLUMN_TIMESTAMP] = {.map = map_temporal},
        [COLUMN_ZONED_TIMESTAMP] = {.map = map_temporal},
        [COLUMN_INTERVAL] = {.map = map_temporal},
        [COLUMN_POINT] = {.map = map_geometry},
        [COLUMN_GEOMETRY] = {.map = map_geometry},
        [COLUMN_GEOGRAPHY] = {.map = map_geometry},
        [COLUMN_CIRCLE] = {.map = map_geometry},
        [COLUMN_LINE] = {.map = map_geometry},
        [COLUMN_FLOAT_VECTOR] = {.map = map_vector},
        [COLUMN_DOUBLE_VECTOR] = {.map = map_vector},
        [COLUMN_SPARSE_VECTOR] = {.map = map_vector},
        [COLUMN_TEXT_MAP] = {.map = map_text_map},
        [COLUMN_ARRAY] = {.map = map_array},
        [COLUMN_UNKNOWN] = {.map = map_binary},
    };
    const TypeRule *rule = &rules[mapping->column->type];
    if (rule->map)
        rule->map(arena, mapping);
    else
        mapping->schema = rule->name ? schema_new_named(arena, rule->type, rule->name)
                                     : schema_new(arena, rule->type);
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

/* JSON spells NaN and the infinities as text, which Avro's parser refuses as a union's default. */
static bool avro_refuses_default(const Mapping *mapping, const Cell *value)
{
    const Schema *schema = mapping->schema;
    return (schema->type == SCHEMA_FLOAT32 || schema->type == SCHEMA_FLOAT64) && schema->optional &&
           !isfinite(value->real) && uses_avro(mapping->options);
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
    if (mapping_apply(&rounding, &cell, value, arena) || value->state != CELL_VALUE)
        return NULL;
    return avro_refuses_default(mapping, value) ? NULL : value;
}

static Cell make_filler(Arena *arena, const Mapping *mapping)
{
    const Column *column = mapping->column;
    Cell filler;
    if (column->fallback && !mapping_apply(mapping, column->fallback, &filler, arena))
        return filler;
    if (mapping->schema->optional && (column->nullable || !column->zero))
        return cell_of_state(CELL_NULL);
    if (mapping->schema->default_value)
        return *mapping->schema->default_value;
    if (column->type == COLUMN_ZONED_TIMESTAMP && mapping->schema->type == SCHEMA_STRING)
        return cell_of_text("1970-01-01T00:00:00Z"); /* no fraction, unlike any real value */
    Cell zero = column->zero ? *column->zero : zero_cell();
    if (column->type == COLUMN_MONEY)
        zero.decimal.scale = (int32_t)mapping->options->money_fraction_digits;
    filler = zero;
    if (column->type != COLUMN_UUID)
        mapping_apply(mapping, &zero, &filler, arena);
    if (column->type == COLUMN_ZONED_TIMESTAMP)
        structured_forget_zone(arena, &filler);
    return filler;
}

static Mapping *map_column(Arena *arena, const Options *options, const Column *column)
{
    Mapping *mapping = ARENA_NEW(arena, Mapping, 1);
    mapping->options = options;
    mapping->column = column;
    (column->conversion ? map_converted : map_type)(arena, mapping);
    mapping->schema->optional = mapping->schema->optional || column->nullable;
    if (column->declared.comment)
        mapping->schema->doc = column->declared.comment;
    /* A default that is a zero date takes the filler of a column without a default. */
    mapping->filler = make_filler(arena, mapping);
    mapping->schema->default_value = convert_default(arena, mapping);
    mapping->filler = make_filler(arena, mapping);
    mapping->placeholder = mapping_placeholder(arena, mapping);
    return mapping;
}

Mapping *mapping_new(Arena *arena, const Options *options, const Column *column)
{
    return column->is_unknown_to_debezium && !options->include_unknown_types
               ? NULL
               : map_column(arena, options, column);
}

static inline const char *convert(const Mapping *mapping, const Cell *cell, Cell *value,
                                  Arena *scratch)
{
    switch (cell->state) {
    case CELL_NULL:
        *value = *cell;
        return mapping->schema->optional ? NULL
                                         : "it is NULL although the column is NOT NULL. Leave the "
                                           "column out with column.exclude.list";
    case CELL_ZERO_DATE:
    case CELL_OMITTED:
        if (cell->state == CELL_ZERO_DATE && mapping->keeps_zero_dates)
            break;
        if (cell->state == CELL_OMITTED && mapping->omission.state == CELL_UNREADABLE)
            return mapping->omission.reason;
        *value = mapping->filler;
        return NULL;
    case CELL_UNAVAILABLE:
        *value = mapping->placeholder;
        return value->state == CELL_UNREADABLE ? value->reason : NULL;
    case CELL_UNREADABLE:
        return cell->reason;
    default:
        break;
    }
    if (mapping->convert)
        return mapping->convert(mapping, cell, value, scratch);
    *value = *cell;
    return NULL;
}

const char *mapping_apply(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    const char *reason = convert(mapping, cell, value, scratch);
    /* Once it is cut or hashed, a placeholder would pass for a value. */
    if (reason || !mapping->rewrite ||
        (cell->state == CELL_UNAVAILABLE && mapping->mask->kind != MASK_STARS))
        return reason;
    Cell clear = *value;
    return mapping->rewrite(mapping, &clear, value, scratch);
}
