/* A registry gives a new id to any difference in a schema's text, so the members and their order
 * here are exactly AvroConverter's. */
#include "core/avro_names.h"
#include "core/avro_writer.h"
#include "core/json_writer.h"
#include "core/utf8.h"

typedef struct SchemaPrinter {
    ByteBuffer *out;
    AvroSchemaStyle style;
    Arena *scratch;
    const char **defined; /* a record is spelled out once, then referred to by name */
    size_t defined_count;
    int unnamed_count;
} SchemaPrinter;

static const char *const AVRO_TYPE_NAMES[] = {
    [SCHEMA_BOOLEAN] = "boolean", [SCHEMA_INT8] = "int",      [SCHEMA_INT16] = "int",
    [SCHEMA_INT32] = "int",       [SCHEMA_INT64] = "long",    [SCHEMA_FLOAT32] = "float",
    [SCHEMA_FLOAT64] = "double",  [SCHEMA_STRING] = "string", [SCHEMA_BYTES] = "bytes",
    [SCHEMA_ARRAY] = "array",     [SCHEMA_MAP] = "map",
};

static const char *logical_type(const Schema *schema)
{
    static const SchemaParameter logical_types[] = {
        {CONNECT_TYPE("Decimal"), "decimal"},
        {CONNECT_TYPE("Date"), "date"},
        {CONNECT_TYPE("Time"), "time-millis"},
        {CONNECT_TYPE("Timestamp"), "timestamp-millis"},
    };
    for (size_t i = 0; i < COUNT_OF(logical_types); i++)
        if (schema_is_named(schema, logical_types[i].name))
            return logical_types[i].value;
    return NULL;
}

static void put_default(SchemaPrinter *printer, const Schema *schema)
{
    if (schema->type != SCHEMA_BYTES) {
        Writer writer = json_writer((JsonStyle){0});
        writer_put(&writer, printer->out, schema, schema->default_value, printer->scratch);
        return;
    }
    /* Avro spells bytes as one character each. */
    ByteBuffer characters = {.allocator = printer->scratch->allocator};
    for (size_t i = 0; i < schema->default_value->bytes.length; i++)
        utf8_put(&characters, (unsigned char)schema->default_value->bytes.data[i]);
    json_put_string(printer->out, buffer_move_to(&characters, printer->scratch));
}

static void put_connect_properties(SchemaPrinter *printer, const Schema *schema)
{
    ByteBuffer *out = printer->out;
    json_put_member(out, "connect.doc", schema->doc);
    if (schema->version)
        buffer_format(out, ",\"connect.version\":%d", schema->version);
    json_put_parameters(out, "connect.parameters", schema);
    if (schema->default_value) {
        buffer_put_text(out, ",\"connect.default\":");
        put_default(printer, schema);
    }
    json_put_member(out, "connect.name",
                    schema_is_named(schema, AVRO_MAP_ENTRY) ? NULL : schema->name);
    if (schema->type == SCHEMA_INT8 || schema->type == SCHEMA_INT16)
        json_put_member(out, "connect.type", schema->type == SCHEMA_INT8 ? "int8" : "int16");
}

static void put_properties(SchemaPrinter *printer, const Schema *schema)
{
    ByteBuffer *out = printer->out;
    if (schema_is_named(schema, CONNECT_TYPE("Decimal"))) {
        const char *precision = schema_parameter(schema, DECIMAL_PRECISION_PARAMETER);
        buffer_format(out, ",\"scale\":%s,\"precision\":%s", schema_parameter(schema, "scale"),
                      precision ? precision : "64");
    }
    if (printer->style.with_connect_properties)
        put_connect_properties(printer, schema);
    json_put_member(out, "logicalType", logical_type(schema));
}

static const char *avro_name(const SchemaPrinter *printer, const char *name, bool dotted)
{
    return printer->style.scrubs_names ? avro_name_scrubbed(printer->scratch, name, dotted) : name;
}

static void put_type(SchemaPrinter *printer, const Schema *schema, const char *enclosing_space);

static void put_fields(SchemaPrinter *printer, const Schema *record, const char *space)
{
    ByteBuffer *out = printer->out;
    buffer_put_text(out, ",\"fields\":[");
    for (size_t i = 0; i < record->field_count; i++) {
        const Schema *field = record->fields[i].schema;
        buffer_put_text(out, i ? ",{\"name\":" : "{\"name\":");
        json_put_text(out, avro_name(printer, record->fields[i].name, false));
        buffer_put_text(out, ",\"type\":");
        put_type(printer, field, space);
        json_put_member(out, "doc", printer->style.with_field_docs ? field->doc : NULL);
        if (field->default_value) {
            buffer_put_text(out, ",\"default\":");
            put_default(printer, field);
        } else if (field->optional) {
            buffer_put_text(out, ",\"default\":null");
        }
        buffer_put_byte(out, '}');
    }
    buffer_put_byte(out, ']');
}

static const char *next_default_name(SchemaPrinter *printer)
{
    static const char name[] = "io.confluent.connect.avro.ConnectDefault";
    int number = ++printer->unnamed_count;
    return number == 1 ? name : arena_format(printer->scratch, "%s%d", name, number);
}

static void put_record(SchemaPrinter *printer, const Schema *schema, const char *enclosing_space)
{
    ByteBuffer *out = printer->out;
    const char *name =
        schema->name ? avro_name(printer, schema->name, true) : next_default_name(printer);
    const char *dot = strrchr(name, '.');
    const char *short_name = dot ? dot + 1 : name;
    const char *space = arena_copy(printer->scratch, name, dot ? (size_t)(dot - name) : 0);
    bool same_space = strcmp(space, enclosing_space) == 0;
    for (size_t i = 0; i < printer->defined_count; i++) {
        if (schema_is_named(schema, printer->defined[i])) {
            json_put_text(out, same_space ? short_name : name);
            return;
        }
    }
    if (schema->name)
        *ARENA_PUSH(printer->scratch, printer->defined, printer->defined_count) = schema->name;

    buffer_put_text(out, "{\"type\":\"record\"");
    json_put_member(out, "name", short_name);
    json_put_member(out, "namespace", same_space ? NULL : space);
    put_fields(printer, schema, space);
    put_properties(printer, schema);
    buffer_put_byte(out, '}');
}

static void put_map_entries(SchemaPrinter *printer, const Schema *map, const char *enclosing_space)
{
    SchemaField fields[] = {{"key", map->keys}, {"value", map->items}};
    Schema entry = {.type = SCHEMA_STRUCT,
                    .name = AVRO_MAP_ENTRY,
                    .fields = fields,
                    .field_count = COUNT_OF(fields)};
    buffer_put_text(printer->out, ",\"items\":");
    put_record(printer, &entry, enclosing_space);
}

static void put_unnamed(SchemaPrinter *printer, const Schema *schema, const char *enclosing_space)
{
    ByteBuffer *out = printer->out;
    size_t start = out->length;
    buffer_format(out, "{\"type\":\"%s\"",
                  AVRO_TYPE_NAMES[schema->keys ? SCHEMA_ARRAY : schema->type]);
    size_t before_properties = out->length;
    if (schema->keys) {
        put_map_entries(printer, schema, enclosing_space);
    } else if (schema->items) {
        buffer_put_text(out, schema->type == SCHEMA_MAP ? ",\"values\":" : ",\"items\":");
        put_type(printer, schema->items, enclosing_space);
    }
    put_properties(printer, schema);
    if (out->length > before_properties) {
        buffer_put_byte(out, '}');
    } else {
        out->length = start;
        json_put_text(out, AVRO_TYPE_NAMES[schema->type]);
    }
}

static void put_type(SchemaPrinter *printer, const Schema *schema, const char *enclosing_space)
{
    if (schema->optional)
        buffer_put_text(printer->out, avro_null_comes_first(schema) ? "[\"null\"," : "[");
    if (schema->type == SCHEMA_STRUCT)
        put_record(printer, schema, enclosing_space);
    else
        put_unnamed(printer, schema, enclosing_space);
    if (schema->optional)
        buffer_put_text(printer->out, avro_null_comes_first(schema) ? "]" : ",\"null\"]");
}

void avro_put_schema(ByteBuffer *out, const Schema *schema, AvroSchemaStyle style, Arena *scratch)
{
    SchemaPrinter printer = {.out = out, .style = style, .scratch = scratch};
    put_type(&printer, schema, "");
}
