#include "core/schema.h"

#include <stdlib.h>

Schema *schema_new(Arena *arena, SchemaType type)
{
    Schema *schema = ARENA_NEW(arena, Schema, 1);
    schema->type = type;
    return schema;
}

Schema *schema_new_optional(Arena *arena, SchemaType type)
{
    Schema *schema = schema_new(arena, type);
    schema->optional = true;
    return schema;
}

Schema *schema_copy(Arena *arena, const Schema *schema)
{
    Schema *copy = ARENA_NEW(arena, Schema, 1);
    *copy = *schema;
    copy->parameter_count = copy->field_count = 0;
    for (size_t i = 0; i < schema->parameter_count; i++)
        schema_add_parameter(arena, copy, schema->parameters[i].name, schema->parameters[i].value);
    for (size_t i = 0; i < schema->field_count; i++)
        schema_add_field(arena, copy, schema->fields[i].name, schema->fields[i].schema);
    return copy;
}

Schema *schema_new_named(Arena *arena, SchemaType type, const char *name)
{
    Schema *schema = schema_new(arena, type);
    schema->name = name;
    schema->version = 1;
    return schema;
}

void schema_add_parameter(Arena *arena, Schema *schema, const char *name, const char *value)
{
    *ARENA_PUSH(arena, schema->parameters, schema->parameter_count) =
        (SchemaParameter){name, value};
}

void schema_add_field(Arena *arena, Schema *parent, const char *name, const Schema *field)
{
    *ARENA_PUSH(arena, parent->fields, parent->field_count) = (SchemaField){name, field};
}

const char *schema_type_name(SchemaType type)
{
    static const char *const type_names[] = {
        [SCHEMA_BOOLEAN] = "boolean", [SCHEMA_INT8] = "int8",     [SCHEMA_INT16] = "int16",
        [SCHEMA_INT32] = "int32",     [SCHEMA_INT64] = "int64",   [SCHEMA_FLOAT32] = "float",
        [SCHEMA_FLOAT64] = "double",  [SCHEMA_STRING] = "string", [SCHEMA_BYTES] = "bytes",
        [SCHEMA_STRUCT] = "struct",   [SCHEMA_ARRAY] = "array",   [SCHEMA_MAP] = "map",
    };
    return type_names[type];
}

bool schema_holds_integer(SchemaType type, int64_t value)
{
    int64_t sign_bits = value >> ((8 << (type - SCHEMA_INT8)) - 1);
    return sign_bits == 0 || sign_bits == -1;
}

size_t schema_field_index(const Schema *parent, const char *name)
{
    size_t index = 0;
    while (index < parent->field_count && strcmp(parent->fields[index].name, name) != 0)
        index++;
    return index;
}

const char *schema_parameter(const Schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->parameter_count; i++)
        if (strcmp(schema->parameters[i].name, name) == 0)
            return schema->parameters[i].value;
    return NULL;
}

bool schema_is_named(const Schema *schema, const char *name)
{
    return schema->name && strcmp(schema->name, name) == 0;
}

Decimal schema_read_decimal(Arena *arena, const Schema *schema, const Cell *value)
{
    const char *scale = schema_parameter(schema, "scale");
    return decimal_from_unscaled(arena, value->bytes, scale ? (int16_t)strtol(scale, NULL, 10) : 0);
}
