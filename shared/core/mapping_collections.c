/* Vectors and maps. */
#include "core/avro_binary.h"
#include "core/java_map.h"
#include "core/json_writer.h"
#include "core/mapping_kinds.h"

static const char *as_reals(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    (void)mapping;
    size_t count = cell->bytes.length / sizeof(float);
    Cell *items = arena_take(scratch, count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        uint32_t bits =
            (uint32_t)load_little_endian(cell->bytes.data + i * sizeof bits, sizeof bits);
        float real;
        memcpy(&real, &bits, sizeof real);
        items[i] = cell_of_real(real);
    }
    *value = cell_of_list(items, count);
    return NULL;
}

static Cell *in_java_order(const Cell *map, bool has_text_keys, Arena *scratch)
{
    size_t count = map->list.count;
    const Cell *given = map->list.items;
    uint32_t *hashes = arena_take(scratch, count * sizeof *hashes);
    for (size_t i = 0; i < count; i++)
        hashes[i] =
            has_text_keys ? java_string_hash(given[2 * i].bytes) : (uint32_t)given[2 * i].integer;
    const size_t *order = java_map_order(scratch, hashes, count);
    Cell *pairs = arena_take(scratch, 2 * count * sizeof *pairs);
    for (size_t i = 0; i < count; i++)
        memcpy(&pairs[2 * i], &given[2 * order[i]], 2 * sizeof *pairs);
    return pairs;
}

static const char *as_sparse(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    (void)mapping;
    if (cell->fields[0].integer > INT16_MAX)
        return "it has more than 32767 dimensions, which Debezium's schema cannot count. Add the "
               "column to column.text.form.list";
    size_t count = cell->fields[1].list.count;
    Cell *pairs = in_java_order(&cell->fields[1], false, scratch);
    *value = CELL_OF_FIELDS(scratch, cell->fields[0], cell_of_list(pairs, count));
    return NULL;
}

static void map_sparse_vector(Arena *arena, Mapping *mapping)
{
    Schema *entries = schema_new(arena, SCHEMA_MAP);
    entries->keys = schema_new(arena, SCHEMA_INT16);
    entries->items = schema_new(arena, SCHEMA_FLOAT64);
    mapping->schema =
        schema_new_named(arena, SCHEMA_STRUCT, DEBEZIUM_DATA_TYPE("SparseDoubleVector"));
    mapping->schema->doc = "Sparse double vector";
    schema_add_field(arena, mapping->schema, "dimensions", entries->keys);
    schema_add_field(arena, mapping->schema, "vector", entries);
    mapping->convert = as_sparse;
}

void map_vector(Arena *arena, Mapping *mapping)
{
    if (mapping->column->type == COLUMN_SPARSE_VECTOR) {
        map_sparse_vector(arena, mapping);
        return;
    }
    bool is_double = mapping->column->type == COLUMN_DOUBLE_VECTOR;
    mapping->schema = schema_new_named(arena, SCHEMA_ARRAY,
                                       is_double ? DEBEZIUM_DATA_TYPE("DoubleVector")
                                                 : DEBEZIUM_DATA_TYPE("FloatVector"));
    mapping->schema->items = schema_new(arena, is_double ? SCHEMA_FLOAT64 : SCHEMA_FLOAT32);
    mapping->convert = is_double ? NULL : as_reals;
}

static const char *as_map(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    (void)mapping;
    *value = cell_of_list(in_java_order(cell, true, scratch), cell->list.count);
    return NULL;
}

static const char *as_json_object(const Mapping *mapping, const Cell *cell, Cell *value,
                                  Arena *scratch)
{
    (void)mapping;
    const Cell *pairs = in_java_order(cell, true, scratch);
    ByteBuffer text = {.allocator = scratch->allocator};
    buffer_put_byte(&text, '{');
    for (size_t i = 0; i < 2 * cell->list.count; i++) {
        if (i > 0)
            buffer_put_byte(&text, i % 2 ? ':' : ',');
        if (pairs[i].state == CELL_VALUE)
            json_put_lightly_escaped(&text, pairs[i].bytes);
        else
            buffer_put_text(&text, "null");
    }
    buffer_put_byte(&text, '}');
    *value = cell_of_bytes(buffer_move_to(&text, scratch));
    return NULL;
}

void map_text_map(Arena *arena, Mapping *mapping)
{
    if (mapping->options->hstore_mode == HSTORE_JSON) {
        mapping->schema = schema_new_named(arena, SCHEMA_STRING, DEBEZIUM_DATA_TYPE("Json"));
        mapping->convert = as_json_object;
        return;
    }
    mapping->schema = schema_new(arena, SCHEMA_MAP);
    mapping->schema->items = schema_new_optional(arena, SCHEMA_STRING);
    mapping->convert = as_map;
}
