#include "core/avro_names.h"

#include "core/names.h"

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
    return *name >= '0' && *name <= '9';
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
