/* Shapes and vectors. */
#include "core/avro_binary.h"
#include "core/mapping_kinds.h"

#include <endian.h>

enum { WKB_POINT_SIZE = 21, WKB_COORDINATES_OFFSET = 5 };

static Schema *optional(Arena *arena, SchemaType type)
{
    Schema *schema = schema_new(arena, type);
    schema->optional = true;
    return schema;
}

static Cell srid_of(const Cell *cell)
{
    return cell->geometry.srid ? cell_of_integer((int32_t)cell->geometry.srid)
                               : cell_of_state(CELL_NULL);
}

static const char *as_geometry(const Mapping *mapping, const Cell *cell, Cell *value,
                               Arena *scratch)
{
    (void)mapping;
    Cell *fields = arena_take(scratch, 3 * sizeof *fields);
    fields[0] = cell_of_bytes(cell->geometry.wkb);
    fields[1] = srid_of(cell);
    fields[2] = cell_of_state(CELL_NULL);
    *value = (Cell){.fields = fields};
    return NULL;
}

/* The first byte of well-known binary says which end of a number comes first. */
static Cell coordinate(Bytes wkb, size_t index)
{
    Cell cell = {.real = 0};
    uint64_t bits;
    if (wkb.length != WKB_POINT_SIZE)
        return cell;
    memcpy(&bits, wkb.data + WKB_COORDINATES_OFFSET + index * sizeof bits, sizeof bits);
    bits = wkb.data[0] ? le64toh(bits) : be64toh(bits);
    memcpy(&cell.real, &bits, sizeof bits);
    return cell;
}

static const char *as_point(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    (void)mapping;
    Cell *fields = arena_take(scratch, 4 * sizeof *fields);
    fields[0] = coordinate(cell->geometry.wkb, 0);
    fields[1] = coordinate(cell->geometry.wkb, 1);
    fields[2] = cell_of_bytes(cell->geometry.wkb);
    fields[3] = srid_of(cell);
    *value = (Cell){.fields = fields};
    return NULL;
}

void map_geometry(Arena *arena, Mapping *mapping)
{
    bool is_point = mapping->column->type == COLUMN_POINT;
    Schema *schema = schema_new_named(arena, SCHEMA_STRUCT,
                                      is_point ? DEBEZIUM_DATA_TYPE("geometry.Point")
                                               : DEBEZIUM_DATA_TYPE("geometry.Geometry"));
    if (is_point) {
        schema->doc = "Geometry (POINT)";
        schema_add_field(arena, schema, "x", schema_new(arena, SCHEMA_FLOAT64));
        schema_add_field(arena, schema, "y", schema_new(arena, SCHEMA_FLOAT64));
    }
    schema_add_field(arena, schema, "wkb",
                     is_point ? optional(arena, SCHEMA_BYTES) : schema_new(arena, SCHEMA_BYTES));
    schema_add_field(arena, schema, "srid", optional(arena, SCHEMA_INT32));
    if (!is_point) {
        Schema *extensions = optional(arena, SCHEMA_MAP);
        extensions->items = schema_new(arena, SCHEMA_STRING);
        schema_add_field(arena, schema, "extensions", extensions);
        schema->doc = "Geometry";
        schema->version = 2;
        schema->optional = true; /* in Debezium even where the column is NOT NULL */
    }
    mapping->schema = schema;
    mapping->convert = is_point ? as_point : as_geometry;
    mapping->convert(mapping, &(Cell){.geometry.wkb = mapping->options->placeholder},
                     &mapping->placeholder, arena);
}

static const char *as_floats(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    (void)mapping;
    size_t count = cell->bytes.length / sizeof(float);
    Cell *items = arena_take(scratch, count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        uint32_t bits =
            (uint32_t)load_little_endian(cell->bytes.data + i * sizeof bits, sizeof bits);
        float real;
        memcpy(&real, &bits, sizeof real);
        items[i] = (Cell){.real = real};
    }
    *value = (Cell){.list = {items, count}};
    return NULL;
}

void map_vector(Arena *arena, Mapping *mapping)
{
    mapping->schema = schema_new_named(arena, SCHEMA_ARRAY, DEBEZIUM_DATA_TYPE("FloatVector"));
    mapping->schema->items = schema_new(arena, SCHEMA_FLOAT32);
    mapping->convert = as_floats;

    /* As in Debezium's arrays of numbers: one for each byte. */
    Bytes placeholder = mapping->options->placeholder;
    Cell *items = ARENA_NEW(arena, Cell, placeholder.length);
    for (size_t i = 0; i < placeholder.length; i++)
        items[i].real = placeholder.data[i];
    mapping->placeholder = (Cell){.list = {items, placeholder.length}};
}
