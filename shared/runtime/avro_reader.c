/* avro-c refuses some of the defaults and names in our schemas, and keeps no connect.* property. So
 * it is given the bare structure, and the meaning goes into a Schema beside it. */
#include "runtime/avro_reader.h"

#include "core/avro_binary.h"
#include "core/avro_writer.h"
#include "runtime/avro_bounds.h"
#include "runtime/json.h"
#include "runtime/system.h"

#include <avro.h>
#include <errno.h>
#include <stdlib.h>

enum { SCHEMA_DEPTH_MAX = 32, SCHEMA_NODES_MAX = 100000 };

struct AvroReader {
    Arena arena;
    const Schema *schema;
    avro_schema_t structure;
    avro_value_iface_t *class;
    avro_value_t value;
    avro_reader_t input;
};

typedef struct SchemaParser {
    Arena *arena;
    json_object *records; /* definitions, by full name */
    int node_count;
} SchemaParser;

typedef struct Primitive {
    const char *name;
    SchemaType type;
    avro_schema_t (*make)(void);
} Primitive;

static const Primitive PRIMITIVES[] = {
    {"boolean", SCHEMA_BOOLEAN, avro_schema_boolean}, {"int", SCHEMA_INT32, avro_schema_int},
    {"long", SCHEMA_INT64, avro_schema_long},         {"float", SCHEMA_FLOAT32, avro_schema_float},
    {"double", SCHEMA_FLOAT64, avro_schema_double},   {"string", SCHEMA_STRING, avro_schema_string},
    {"bytes", SCHEMA_BYTES, avro_schema_bytes},
};

/* Each fills in `schema` and returns the structure, or NULL. */
static avro_schema_t parse_type(SchemaParser *parser, json_object *type, const char *space,
                                int depth, Schema *schema);

static bool is_null_type(json_object *type)
{
    return json_object_is_type(type, json_type_string) &&
           strcmp(json_object_get_string(type), "null") == 0;
}

static avro_schema_t parse_optional(SchemaParser *parser, json_object *branches, const char *space,
                                    int depth, Schema *schema)
{
    bool null_first = is_null_type(json_object_array_get_idx(branches, 0));
    if (schema->optional || json_object_array_length(branches) != 2 ||
        !is_null_type(json_object_array_get_idx(branches, !null_first)))
        return NULL;
    schema->optional = true;
    avro_schema_t present =
        parse_type(parser, json_object_array_get_idx(branches, null_first), space, depth, schema);
    if (!present)
        return NULL;
    avro_schema_t either = avro_schema_union();
    avro_schema_union_append(either, null_first ? avro_schema_null() : present);
    avro_schema_union_append(either, null_first ? present : avro_schema_null());
    avro_schema_decref(present);
    return either;
}

static avro_schema_t parse_record(SchemaParser *parser, json_object *type, const char *space,
                                  int depth, Schema *schema)
{
    json_object *fields = json_object_object_get(type, "fields");
    if (!json_object_is_type(fields, json_type_array))
        return NULL;
    if (json_object_object_get(type, "namespace"))
        space = arena_copy_text(parser->arena, json_member_text(type, "namespace"));

    schema->type = SCHEMA_STRUCT;
    avro_schema_t record =
        avro_schema_record(arena_format(parser->arena, "r%d", parser->node_count), NULL);
    for (size_t i = 0; i < json_object_array_length(fields); i++) {
        json_object *field = json_object_array_get_idx(fields, i);
        Schema *field_schema = ARENA_NEW(parser->arena, Schema, 1);
        avro_schema_t structure = parse_type(parser, json_object_object_get(field, "type"), space,
                                             depth + 1, field_schema);
        if (!structure) {
            avro_schema_decref(record);
            return NULL;
        }
        schema_add_field(parser->arena, schema,
                         arena_copy_text(parser->arena, json_member_text(field, "name")),
                         field_schema);
        avro_schema_record_field_append(record, arena_format(parser->arena, "f%zu", i), structure);
        avro_schema_decref(structure);
    }
    schema->name = arena_format(parser->arena, "%s.%s", space, json_member_text(type, "name"));
    /* A later use may stand in another namespace. */
    json_object_object_add(type, "namespace", json_object_new_string(space));
    json_object_object_add(parser->records, schema->name, json_object_get(type));
    return record;
}

static avro_schema_t parse_list(SchemaParser *parser, json_object *type, const char *space,
                                int depth, Schema *schema)
{
    bool is_map = strcmp(json_member_text(type, "type"), "map") == 0;
    Schema *items = ARENA_NEW(parser->arena, Schema, 1);
    avro_schema_t item = parse_type(
        parser, json_object_object_get(type, is_map ? "values" : "items"), space, depth + 1, items);
    if (!item)
        return NULL;
    schema->type = is_map ? SCHEMA_MAP : SCHEMA_ARRAY;
    schema->items = items;
    if (schema_is_named(items, AVRO_MAP_ENTRY) && items->field_count == 2 && !items->optional)
        *schema = (Schema){SCHEMA_MAP, schema->optional, .items = items->fields[1].schema,
                           .keys = items->fields[0].schema};
    avro_schema_t list = is_map ? avro_schema_map(item) : avro_schema_array(item);
    avro_schema_decref(item);
    return list;
}

static avro_schema_t parse_type(SchemaParser *parser, json_object *type, const char *space,
                                int depth, Schema *schema)
{
    if (!type || depth > SCHEMA_DEPTH_MAX || ++parser->node_count > SCHEMA_NODES_MAX)
        return NULL;
    if (json_object_is_type(type, json_type_array))
        return parse_optional(parser, type, space, depth, schema);

    const char *name = json_object_get_string(type);
    if (json_object_is_type(type, json_type_object)) {
        name = json_member_text(type, "type");
        schema->name = arena_copy_text(parser->arena, json_member_text(type, "connect.name"));
        if (json_object_object_get(type, "scale"))
            schema_add_parameter(parser->arena, schema, "scale",
                                 arena_copy_text(parser->arena, json_member_text(type, "scale")));
    }
    if (strcmp(name, "record") == 0)
        return parse_record(parser, type, space, depth, schema);
    if (strcmp(name, "array") == 0 || strcmp(name, "map") == 0)
        return parse_list(parser, type, space, depth, schema);
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++) {
        if (strcmp(name, PRIMITIVES[i].name) == 0) {
            schema->type = PRIMITIVES[i].type;
            return PRIMITIVES[i].make();
        }
    }
    const char *full_name =
        strchr(name, '.') ? name : arena_format(parser->arena, "%s.%s", space, name);
    return parse_type(parser, json_object_object_get(parser->records, full_name), space, depth + 1,
                      schema);
}

AvroReader *avro_reader_new(Bytes schema_text, Error *error)
{
    AvroReader *reader = heap_zeroed(sizeof *reader);
    reader->arena.allocator = HEAP;
    Schema *schema = ARENA_NEW(&reader->arena, Schema, 1);
    SchemaParser parser = {&reader->arena, json_object_new_object(), 0};
    /* A record within a record is four levels of JSON further in. */
    json_tokener *tokener = json_tokener_new_ex(4 * (SCHEMA_DEPTH_MAX + 2));
    json_object *root = json_tokener_parse_ex(
        tokener, arena_copy(&reader->arena, schema_text.data, schema_text.length), -1);
    json_tokener_free(tokener);
    avro_schema_t structure = parse_type(&parser, root, "", 0, schema);
    json_object_put(root);
    json_object_put(parser.records);
    if (!structure) {
        error_set(error, ERROR_PERMANENT,
                  "The input holds a schema that this release of Rowcast does not write, or one "
                  "past the limits of %d levels and %d types. Read it "
                  "with the release that wrote them.",
                  SCHEMA_DEPTH_MAX, SCHEMA_NODES_MAX);
        avro_reader_delete(reader);
        return NULL;
    }
    reader->schema = schema;
    reader->structure = structure;
    reader->class = avro_generic_class_from_schema(structure);
    avro_generic_value_new(reader->class, &reader->value);
    reader->input = avro_reader_memory("", 0);
    return reader;
}

void avro_reader_delete(AvroReader *reader)
{
    if (!reader)
        return;
    if (reader->class) {
        avro_reader_free(reader->input);
        avro_value_decref(&reader->value);
        avro_value_iface_decref(reader->class);
        avro_schema_decref(reader->structure);
    }
    arena_free(&reader->arena);
    free(reader);
}

const Schema *avro_reader_schema(const AvroReader *reader)
{
    return reader->schema;
}

/* Each returns avro-c's status: 0 for success. */
static int to_cell(const Schema *schema, avro_value_t value, Cell *cell, Arena *scratch);

static int to_fields(const Schema *schema, const avro_value_t *record, Cell *cell, Arena *scratch)
{
    Cell *fields = arena_take(scratch, schema->field_count * sizeof *fields);
    cell->fields = fields;
    for (size_t i = 0; i < schema->field_count; i++) {
        avro_value_t field;
        if (avro_value_get_by_index(record, i, &field, NULL) ||
            to_cell(schema->fields[i].schema, field, &fields[i], scratch))
            return EINVAL;
    }
    return 0;
}

static int to_items(const Schema *schema, const avro_value_t *list, Cell *cell, Arena *scratch)
{
    if (avro_value_get_size(list, &cell->list.count))
        return EINVAL;
    Cell *next = arena_take(scratch, 2 * cell->list.count * sizeof *next);
    cell->list.items = next;
    for (size_t i = 0; i < cell->list.count; i++) {
        avro_value_t item;
        const char *key = "";
        if (avro_value_get_by_index(list, i, &item, &key))
            return EINVAL;
        avro_value_t entry = item;
        if (schema->keys && (avro_value_get_by_index(&entry, 0, &item, NULL) ||
                             to_cell(schema->keys, item, next++, scratch) ||
                             avro_value_get_by_index(&entry, 1, &item, NULL)))
            return EINVAL;
        if (schema->type == SCHEMA_MAP && !schema->keys)
            *next++ = cell_of_text(key);
        if (to_cell(schema->items, item, next++, scratch))
            return EINVAL;
    }
    return 0;
}

static int to_cell(const Schema *schema, avro_value_t value, Cell *cell, Arena *scratch)
{
    avro_value_t either = value;
    if (schema->optional && avro_value_get_current_branch(&either, &value))
        return EINVAL;
    *cell = cell_of_state(avro_value_get_type(&value) == AVRO_NULL ? CELL_NULL : CELL_VALUE);
    if (cell->state == CELL_NULL)
        return 0;

    int status = 0;
    int32_t narrow = 0;
    float single = 0;
    switch (schema->type) {
    case SCHEMA_BOOLEAN:
        status = avro_value_get_boolean(&value, &narrow);
        cell->integer = narrow;
        break;
    case SCHEMA_INT8:
    case SCHEMA_INT16:
    case SCHEMA_INT32:
        status = avro_value_get_int(&value, &narrow);
        cell->integer = narrow;
        break;
    case SCHEMA_INT64:
        return avro_value_get_long(&value, &cell->integer);
    case SCHEMA_FLOAT32:
        status = avro_value_get_float(&value, &single);
        cell->real = single;
        break;
    case SCHEMA_FLOAT64:
        return avro_value_get_double(&value, &cell->real);
    case SCHEMA_STRING:
        /* The size counts a NUL. */
        cell->bytes.length = 0;
        status = avro_value_get_string(&value, &cell->bytes.data, &cell->bytes.length);
        cell->bytes.length -= cell->bytes.length > 0;
        break;
    case SCHEMA_BYTES:
        return avro_value_get_bytes(&value, (const void **)&cell->bytes.data, &cell->bytes.length);
    case SCHEMA_STRUCT:
        return to_fields(schema, &value, cell, scratch);
    case SCHEMA_ARRAY:
    case SCHEMA_MAP:
        return to_items(schema, &value, cell, scratch);
    }
    return status;
}

bool avro_reader_take(const AvroReader *reader, Bytes *in, Bytes *datum)
{
    if (avro_is_raw(reader->schema))
        return avro_take_bytes(in, datum);
    *datum = *in;
    bool fits = avro_take_datum(in, reader->structure);
    datum->length -= in->length;
    return fits;
}

bool avro_reader_decode(AvroReader *reader, Bytes datum, Arena *scratch, Cell *value, Error *error)
{
    *value = cell_of_bytes(datum);
    if (avro_is_raw(reader->schema))
        return true;
    if (!avro_take_datum(&(Bytes){datum.data, datum.length}, reader->structure))
        return FAIL(error, ERROR_PERMANENT, "A record does not fit its schema.");
    avro_reader_memory_set_source(reader->input, datum.data, (int64_t)datum.length);
    if (avro_value_read(reader->input, &reader->value) ||
        to_cell(reader->schema, reader->value, value, scratch))
        return FAIL(error, ERROR_PERMANENT, "A record does not fit its schema: %s.",
                    avro_strerror());
    return true;
}
