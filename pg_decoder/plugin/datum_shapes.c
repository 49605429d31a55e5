#include "datum_shapes.h"

#include "utils/geo_decls.h"

#include "core/wkb.h"

static Cell point_cell(Point point, Arena *arena)
{
    return (Cell){.geometry.wkb = wkb_of_point(arena, point.x, point.y)};
}

/* A polygon's ring must end where it starts. */
static Cell figure_cell(Figure figure, const Point *points, size_t count, Arena *arena)
{
    bool is_ring = figure == FIGURE_BOX || figure == FIGURE_POLYGON;
    bool needs_closing = is_ring && count > 0 &&
                         (points[0].x != points[count - 1].x || points[0].y != points[count - 1].y);
    ByteBuffer wkb = {.allocator = arena->allocator};
    wkb_put_header(&wkb, is_ring ? WKB_POLYGON : WKB_LINE_STRING);
    if (is_ring)
        wkb_put_count(&wkb, 1);
    wkb_put_count(&wkb, count + needs_closing);
    for (size_t i = 0; i < count + needs_closing; i++)
        wkb_put_point(&wkb, points[i % count].x, points[i % count].y);
    return (Cell){.geometry = {buffer_move_to(&wkb, arena), 0, figure}};
}

static Cell box_cell(Point a, Point b, Arena *arena)
{
    return figure_cell(FIGURE_BOX, (Point[]){a, {a.x, b.y}, b, {b.x, a.y}, a}, 5, arena);
}

static Cell three_reals(double a, double b, double c, Arena *arena)
{
    return CELL_OF_FIELDS(arena, cell_of_real(a), cell_of_real(b), cell_of_real(c));
}

void read_point(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = point_cell(*DatumGetPointP(datum), reading->arena);
}

void read_box(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    const BOX *box = DatumGetBoxP(datum);
    *cell = box_cell(box->high, box->low, reading->arena);
}

void read_segment(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    *cell = figure_cell(FIGURE_SEGMENT, DatumGetLsegP(datum)->p, 2, reading->arena);
}

void read_path(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    const PATH *path = DatumGetPathP(datum);
    *cell = figure_cell(path->closed ? FIGURE_CLOSED_PATH : FIGURE_OPEN_PATH, path->p,
                        (size_t)path->npts, reading->arena);
}

void read_polygon(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    const POLYGON *polygon = DatumGetPolygonP(datum);
    *cell = figure_cell(FIGURE_POLYGON, polygon->p, (size_t)polygon->npts, reading->arena);
}

void read_circle(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    const CIRCLE *circle = DatumGetCircleP(datum);
    *cell = three_reals(circle->center.x, circle->center.y, circle->radius, reading->arena);
}

void read_line(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    const LINE *line = DatumGetLineP(datum);
    *cell = three_reals(line->A, line->B, line->C, reading->arena);
}

static Cell empty_collection(Arena *arena)
{
    ByteBuffer wkb = {.allocator = arena->allocator};
    wkb_put_header(&wkb, WKB_COLLECTION);
    wkb_put_count(&wkb, 0);
    return (Cell){.geometry.wkb = buffer_move_to(&wkb, arena)};
}

const Cell *shape_zero(ReadDatum *read, ColumnType type, Arena *arena)
{
    static const Point corner[] = {{0, 0}, {1, 0}, {0, 1}};
    Cell zero;
    if (type == COLUMN_POINT)
        zero = point_cell(corner[0], arena);
    else if (type == COLUMN_CIRCLE || type == COLUMN_LINE)
        zero = three_reals(0, type == COLUMN_LINE, 0, arena);
    else if (type == COLUMN_SPARSE_VECTOR)
        zero = CELL_OF_FIELDS(arena, cell_of_integer(0), cell_of_list(NULL, 0));
    else if (read == read_box)
        zero = box_cell(corner[0], (Point){1, 1}, arena);
    else if (read == read_segment || read == read_path)
        zero = figure_cell(read == read_path ? FIGURE_PATH : FIGURE_SEGMENT, corner, 2, arena);
    else if (read == read_polygon)
        zero = figure_cell(FIGURE_POLYGON, corner, 3, arena);
    else if (type == COLUMN_GEOMETRY || type == COLUMN_GEOGRAPHY)
        zero = empty_collection(arena);
    else
        return NULL;
    return (const Cell *)arena_copy(arena, &zero, sizeof zero);
}
