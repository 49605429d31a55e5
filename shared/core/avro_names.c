#include "core/avro_names.h"

#include "core/names.h"
#include "core/settings.h"

/* AvroConverter URL-encodes the name, and then turns each %, + and other sign into _. */
const char *avro_name_scrubbed(Arena *arena, const char *name, bool dotted)
{
    ByteBuffer scrubbed = {.allocator = arena->allocator};
    for (const char *at = name; *at; at++) {
        if ((at == name || (dotted && at[-1] == '.')) && *at >= '0' && *at <= '9')
            buffer_put_byte(&scrubbed, 'x');
        if (strchr(AVRO_NAME_CHARACTERS, *at) || (dotted && *at == '.'))
            buffer_put_byte(&scrubbed, *at);
        else if (strchr(" .-*", *at))
            buffer_put_byte(&scrubbed, '_');
        else
            buffer_format(&scrubbed, "_%02X", (unsigned char)*at);
    }
    return buffer_move_to(&scrubbed, arena).data;
}

/* Avro's Java library takes any letter, so a config that works in Debezium may have such names. */
static bool java_avro_refuses(const char *name)
{
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < 0x80 && !strchr(AVRO_NAME_CHARACTERS, *at))
            return true;
    return !*name || (*name >= '0' && *name <= '9');
}

static bool check_fields(Arena *scratch, const Table *table, const ConverterOptions *converter,
                         const ColumnField *fields, size_t count, Error *error)
{
    bool scrubs = converter->schema_style.scrubs_names;
    const char **names = ARENA_NEW(scratch, const char *, count);
    for (size_t i = 0; i < count && converter->encoding == ENCODING_AVRO; i++) {
        const char *column = table->columns[fields[i].column].name;
        names[i] = scrubs ? avro_name_scrubbed(scratch, fields[i].name, false) : fields[i].name;
        if (java_avro_refuses(names[i]))
            return FAIL(error, ERROR_CONFIG,
                        "Table %s.%s: Avro forbids the column name \"%s\". Set "
                        "field.name.adjustment.mode=auto.",
                        table->schema, table->name, column);
        for (size_t j = 0; scrubs && j < i; j++)
            if (strcmp(names[j], names[i]) == 0)
                return FAIL(error, ERROR_CONFIG,
                            "Table %s.%s: scrub.invalid.names gives the columns \"%s\" and \"%s\" "
                            "the same name, %s. Set field.name.adjustment.mode=auto.",
                            table->schema, table->name, table->columns[fields[j].column].name,
                            column, names[i]);
    }
    return true;
}

bool avro_names_check(Arena *scratch, const TableLayout *layout, Error *error)
{
    const Options *options = layout->options;
    return check_fields(scratch, layout->table, &options->key, layout->key, layout->key_count,
                        error) &&
           check_fields(scratch, layout->table, &options->value, layout->row, layout->row_count,
                        error);
}

typedef struct NameCheck {
    Arena *scratch;
    bool scrubs;
    const Schema **records;
    size_t record_count;
} NameCheck;

static bool encodes_alike(const Schema *a, const Schema *b)
{
    if (!a || !b || a->type != b->type || a->field_count != b->field_count)
        return a == b;
    for (const SchemaField *x = a->fields, *y = b->fields; x < a->fields + a->field_count; x++, y++)
        if (strcmp(x->name, y->name) != 0 || x->schema->optional != y->schema->optional ||
            !encodes_alike(x->schema, y->schema))
            return false;
    return encodes_alike(a->items, b->items);
}

static const char *check_record_name(NameCheck *check, const Schema *record)
{
    const char *dot = strrchr(record->name, '.');
    if (!check->scrubs && java_avro_refuses(dot ? dot + 1 : record->name))
        return record->name;
    for (size_t i = 0; i < check->record_count; i++)
        if (schema_is_named(check->records[i], record->name))
            return encodes_alike(check->records[i], record) ? NULL : record->name;
    *ARENA_PUSH(check->scratch, check->records, check->record_count) = record;
    return NULL;
}

/* The first name that is forbidden, or stands for two things. */
static const char *find_bad_name(NameCheck *check, const Schema *schema)
{
    if (schema->items)
        return find_bad_name(check, schema->items);
    const char *bad =
        schema->type == SCHEMA_STRUCT && schema->name ? check_record_name(check, schema) : NULL;
    Words scrubbed = {0};
    for (size_t i = 0; i < schema->field_count && !bad; i++) {
        const char *name = schema->fields[i].name;
        if (check->scrubs)
            name = avro_name_scrubbed(check->scratch, name, false);
        if (java_avro_refuses(name) || words_have(scrubbed, name))
            return name;
        if (check->scrubs)
            *ARENA_PUSH(check->scratch, scrubbed.items, scrubbed.count) = name;
        bad = find_bad_name(check, schema->fields[i].schema);
    }
    return bad;
}

const char *avro_names_fault(Arena *scratch, const Schema *schema,
                             const ConverterOptions *converter)
{
    NameCheck check = {scratch, .scrubs = converter->schema_style.scrubs_names};
    const char *bad = converter->encoding == ENCODING_AVRO ? find_bad_name(&check, schema) : NULL;
    return bad ? arena_format(scratch,
                              "the name \"%s\", which Avro forbids, or which two things share. "
                              "Names have letters, digits and underscores, as Flatten's do with "
                              "delimiter=_. The converter's scrub.invalid.names replaces the rest.",
                              bad)
               : NULL;
}
