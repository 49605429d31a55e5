#include "core/shape.h"

const char *rewrite_apply(const Rewrite *rewrite, Cell *value, Arena *scratch)
{
    const char *failure = rewrite->earlier ? rewrite_apply(rewrite->earlier, value, scratch) : NULL;
    if (failure || (value->state != CELL_VALUE && !rewrite->takes_null))
        return failure;
    const char *reason = rewrite->apply(rewrite, value, scratch);
    if (!reason)
        return NULL;
    const char *what =
        rewrite->field ? arena_format(scratch, "the field \"%s\"", rewrite->field) : "the value";
    return arena_format(scratch, "%s cannot convert %s: %s.", rewrite->transform, what, reason);
}

static Shape *shape_new(Arena *arena, Shape shape)
{
    return memcpy(arena_take(arena, sizeof shape), &shape, sizeof shape);
}

const Shape *shape_of_constant(Arena *arena, const Schema *schema, Cell value)
{
    return shape_new(arena, (Shape){.kind = SHAPE_CONSTANT, .schema = schema, .constant = value});
}

const Shape *shape_of_cell(Arena *arena, const Schema *schema, RowId row, size_t index,
                           const Mapping *mapping)
{
    return shape_new(
        arena,
        (Shape){
            .kind = SHAPE_CELL, .schema = schema, .row = row, .index = index, .mapping = mapping});
}

StructShape struct_shape_begin(Arena *arena, const char *name, int version, bool optional)
{
    Schema *schema = schema_new(arena, SCHEMA_STRUCT);
    schema->name = name;
    schema->version = version;
    schema->optional = optional;
    return (StructShape){arena, schema,
                         shape_new(arena, (Shape){.kind = SHAPE_STRUCT, .schema = schema})};
}

void struct_shape_add(StructShape *parent, const char *name, const Shape *field)
{
    size_t count = parent->schema->field_count;
    *ARENA_PUSH(parent->arena, parent->shape->fields, count) = field;
    schema_add_field(parent->arena, parent->schema, name, field->schema);
}
