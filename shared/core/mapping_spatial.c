/* Points and shapes. */
#include "core/mapping_kinds.h"
#include "core/wkb.h"

#include <endian.h>

enum { WKB_POINT_SIZE = 21, WKB_COORDINATES_OFFSET = 5 };

static Cell srid_of(const Cell *cell)
{
    return cell->geometry.srid ? cell_of_integer((int32_t)cell->geometry.srid)
                               : cell_of_state(CELL_NULL);
}

static Cell extensions_of(Figure figure, Arena *scratch)
{
    static const char *const names[] = {
        [FIGURE_BOX] = "box",   [FIGURE_SEGMENT] = "lseg",   [FIGURE_POLYGON] = "polygon",
        [FIGURE_PATH] = "path", [FIGURE_OPEN_PATH] = "path", [FIGURE_CLOSED_PATH] = "path",
    };
    if (figure == FIGURE_PLAIN)
        return cell_of_state(CELL_NULL);
    Cell pairs = CELL_OF_FIELDS(scratch, cell_of_text("type"), cell_of_text(names[figure]),
                                cell_of_text("closed"),
                                cell_of_text(figure == FIGURE_CLOSED_PATH ? "true" : "false"));
    return cell_of_list(pairs.fields, figure >= FIGURE_OPEN_PATH ? 2 : 1);
}

/* A geography has only the first two fields. */
static const char *as_geometry(const Mapping *mapping, const Cell *cell, Cell *value,
                               Arena *scratch)
{
    (void)mapping;
    *value = CELL_OF_FIELDS(scratch, cell_of_bytes(cell->geometry.wkb), srid_of(cell),
                            extensions_of(cell->geometry.figure, scratch));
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
    Bytes wkb = cell->geometry.wkb;
    *value = CELL_OF_FIELDS(scratch, coordinate(wkb, 0), coordinate(wkb, 1), cell_of_bytes(wkb),
                            srid_of(cell));
    return NULL;
}

static const char *as_circle(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    Cell center = {.geometry.wkb =
                       wkb_of_point(scratch, cell->fields[0].real, cell->fields[1].real)};
    Cell point;
    as_point(mapping, &center, &point, scratch);
    *value = CELL_OF_FIELDS(scratch, point, cell->fields[2]);
    return NULL;
}

static Schema *begin(Arena *arena, const char *name, const char *doc)
{
    Schema *schema = schema_new_named(arena, SCHEMA_STRUCT,
                                      arena_format(arena, DEBEZIUM_DATA_TYPE("geometry.%s"), name));
    schema->doc = doc;
    return schema;
}

static void add_real(Arena *arena, Schema *schema, const char *name)
{
    schema_add_field(arena, schema, name, schema_new(arena, SCHEMA_FLOAT64));
}

static Schema *with_wkb(Arena *arena, Schema *schema, Schema *wkb)
{
    schema_add_field(arena, schema, "wkb", wkb);
    schema_add_field(arena, schema, "srid", schema_new_optional(arena, SCHEMA_INT32));
    return schema;
}

static Schema *point_schema(Arena *arena)
{
    Schema *schema = begin(arena, "Point", "Geometry (POINT)");
    add_real(arena, schema, "x");
    add_real(arena, schema, "y");
    return with_wkb(arena, schema, schema_new_optional(arena, SCHEMA_BYTES));
}

static Schema *shape_schema(Arena *arena, const char *name)
{
    return with_wkb(arena, begin(arena, name, name), schema_new(arena, SCHEMA_BYTES));
}

void map_geometry(Arena *arena, Mapping *mapping)
{
    Schema *schema;
    ColumnType type = mapping->column->type;
    if (type == COLUMN_POINT) {
        schema = point_schema(arena);
        mapping->convert = as_point;
    } else if (type == COLUMN_CIRCLE) {
        schema = begin(arena, "Circle", "Geometry (CIRCLE)");
        schema_add_field(arena, schema, "center", point_schema(arena));
        add_real(arena, schema, "radius");
        mapping->convert = as_circle;
    } else if (type == COLUMN_LINE) {
        schema = begin(arena, "Line", "Geometry (LINE)");
        add_real(arena, schema, "a");
        add_real(arena, schema, "b");
        add_real(arena, schema, "c");
    } else {
        schema = shape_schema(arena, type == COLUMN_GEOMETRY ? "Geometry" : "Geography");
        mapping->convert = as_geometry;
    }
    if (type == COLUMN_GEOMETRY) {
        Schema *extensions = schema_new_optional(arena, SCHEMA_MAP);
        extensions->items = schema_new(arena, SCHEMA_STRING);
        schema_add_field(arena, schema, "extensions", extensions);
        schema->version = 2;
    }
    /* In Debezium the others are optional even where the column is NOT NULL. */
    schema->optional = type != COLUMN_POINT && type != COLUMN_GEOGRAPHY;
    mapping->schema = schema;
}
