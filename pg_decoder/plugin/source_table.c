#include "source_table.h"

#include "access/htup_details.h"
#include "utils/lsyscache.h"

#include "column_default.h"
#include "column_type.h"
#include "compat.h"
#include "host.h"
#include "table_key.h"

static bool wants_text_form(const Options *options, const Table *table, const Column *column,
                            Arena *arena)
{
    if (options->text_form_columns.count == 0)
        return false;
    Error error;
    Match match =
        patterns_match(&options->text_form_columns,
                       arena_format(arena, "%s.%s.%s", table->schema, table->name, column->name),
                       arena->allocator, &error);
    if (match == MATCH_FAILED)
        host_raise(&error);
    return match == MATCH_YES;
}

static void describe_columns(SourceTable *source, const Options *options, const Capture *capture,
                             TupleDesc descriptor, Oid holder, Arena *arena)
{
    Table *table = &source->table;
    TypeLookup lookup = {arena, NIL};
    Column *columns = ARENA_NEW(arena, Column, (size_t)descriptor->natts);
    table->columns = columns;
    source->attributes = ARENA_NEW(arena, int, (size_t)descriptor->natts);
    source->readers = ARENA_NEW(arena, DatumReader, (size_t)descriptor->natts);
    for (int i = 0; i < descriptor->natts; i++) {
        Form_pg_attribute attribute = TupleDescAttr(descriptor, i);
        if (!attribute_is_stored(attribute) || !capture_has_column(capture, attribute->attnum))
            continue;
        Column *column = &columns[table->column_count];
        DatumReader *reader = &source->readers[table->column_count];
        int index =
            holder == capture->described ? i : get_attnum(holder, NameStr(attribute->attname)) - 1;
        if (index < 0 || index >= source->width)
            elog(ERROR, "a partition lacks the column \"%s\"", NameStr(attribute->attname));
        source->attributes[table->column_count++] = index;
        column->name = host_name(NameStr(attribute->attname), arena);
        column->nullable = !attribute_is_never_null(descriptor, i);
        (wants_text_form(options, table, column, arena) ? column_type_describe_text_form
                                                        : column_type_describe)(
            &lookup, attribute->atttypid, attribute->atttypmod, column, reader);
        if (reader->takes_default && !attribute->attgenerated)
            column_default_describe(descriptor, attribute->attnum, column, arena);
    }
    source->user_types = lookup.user_types;
}

void source_table_describe(SourceTable *source, const Options *options, const Capture *capture,
                           Relation relation, Arena *arena)
{
    source->table.schema = capture->schema;
    source->table.name = capture->name;
    source->width = RelationGetDescr(relation)->natts;
    source->values = ARENA_NEW(arena, Datum, (size_t)source->width);
    source->nulls = ARENA_NEW(arena, bool, (size_t)source->width);
    source->logs_whole_old_row = relation->rd_rel->relreplident == REPLICA_IDENTITY_FULL;

    Relation described = RelationIdGetRelation(capture->described);
    if (!RelationIsValid(described))
        elog(ERROR, "could not open relation %u", capture->described);
    describe_columns(source, options, capture, RelationGetDescr(described),
                     RelationGetRelid(relation), arena);
    if (capture->row_filter)
        source->filter = row_filter_new(capture->row_filter, described, relation);
    RelationClose(described);
    table_key_describe(capture->described, &source->table, arena);
}

void source_table_read(SourceTable *source, TupleDesc descriptor, HeapTuple tuple, bool is_old,
                       const bool *wanted, Cell *cells, Reading *reading)
{
    if (descriptor->natts != source->width)
        elog(ERROR, "the description of a table changed without notice");
    heap_deform_tuple(tuple, descriptor, source->values, source->nulls);
    /* Identity columns are never NULL, so in a partial old row a NULL means left out. */
    CellState null_state = is_old && !source->logs_whole_old_row ? CELL_OMITTED : CELL_NULL;
    for (size_t i = 0; i < source->table.column_count; i++) {
        int attribute = source->attributes[i];
        if (!wanted[i])
            continue;
        if (source->nulls[attribute])
            cells[i].state = null_state;
        else
            datum_read(&source->readers[i], source->values[attribute], &cells[i], reading);
    }
}
