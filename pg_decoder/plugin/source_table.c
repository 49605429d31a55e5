#include "source_table.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_enum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "column_default.h"
#include "compat.h"
#include "core/json_writer.h"
#include "core/selection.h"
#include "host.h"
#include "table_key.h"

bool source_table_is_captured(const Options *options, Form_pg_class relation, Table *table,
                              Arena *arena)
{
    /* Rows of a partitioned table arrive under its partitions. */
    if (relation->relkind != RELKIND_RELATION ||
        relation->relpersistence != RELPERSISTENCE_PERMANENT || relation->oid < FirstNormalObjectId)
        return false;
    const char *schema = get_namespace_name(relation->relnamespace);
    if (!schema)
        return false;
    table->schema = host_name(schema, arena);
    table->name = host_name(NameStr(relation->relname), arena);
    if (options->ignore_builtin_tables && (strcmp(table->name, "spatial_ref_sys") == 0 ||
                                           strcmp(table->schema, "information_schema") == 0))
        return false;

    Error error;
    Match match = selection_has_table(options, table->schema, table->name, arena, &error);
    if (match == MATCH_FAILED)
        host_raise(&error);
    return match == MATCH_YES;
}

static void describe_labels(Oid type, Column *column, Arena *arena)
{
    const char **labels = NULL;
    ScanKeyData filter;
    ScanKeyInit(&filter, Anum_pg_enum_enumtypid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(type));
    Relation catalog = table_open(EnumRelationId, AccessShareLock);
    Relation by_order = index_open(EnumTypIdSortOrderIndexId, AccessShareLock);
    SysScanDesc scan = systable_beginscan_ordered(catalog, by_order, NULL, 1, &filter);
    for (HeapTuple tuple;
         HeapTupleIsValid(tuple = systable_getnext_ordered(scan, ForwardScanDirection));) {
        const char *label = host_name(NameStr(((Form_pg_enum)GETSTRUCT(tuple))->enumlabel), arena);
        *ARENA_PUSH(arena, labels, column->label_count) = label;
    }
    systable_endscan_ordered(scan);
    index_close(by_order, AccessShareLock);
    table_close(catalog, AccessShareLock);
    column->labels = labels;
}

/* Follows domains down to their base type. */
static Oid resolve_type(SourceTable *source, Oid type, int32 *typmod, Column *column)
{
    for (bool outermost = true; type >= FirstGenbkiObjectId; outermost = false) {
        source->user_types = list_append_unique_oid(source->user_types, type);
        HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
        if (!HeapTupleIsValid(tuple))
            elog(ERROR, "cache lookup failed for type %u", type);
        Form_pg_type form = (Form_pg_type)GETSTRUCT(tuple);
        bool is_domain = form->typtype == TYPTYPE_DOMAIN;
        if (is_domain) {
            /* Debezium sees only the outermost domain's NOT NULL. */
            column->nullable = column->nullable && !(outermost && form->typnotnull);
            type = form->typbasetype;
            *typmod = form->typtypmod;
        }
        ReleaseSysCache(tuple);
        if (!is_domain)
            break;
    }
    return type;
}

static void describe_column(SourceTable *source, TupleDesc descriptor, int index, Column *column,
                            DatumReader *reader, Arena *arena)
{
    Form_pg_attribute attribute = TupleDescAttr(descriptor, index);
    column->name = host_name(NameStr(attribute->attname), arena);
    column->nullable = !attribute_is_never_null(descriptor, index);
    int32 typmod = attribute->atttypmod;
    Oid type = resolve_type(source, attribute->atttypid, &typmod, column);
    datum_reader_init(reader, type, typmod, column);
    if (column->type == COLUMN_ENUM)
        describe_labels(type, column, arena);
    if (reader->takes_default && type == attribute->atttypid && !attribute->attgenerated)
        column_default_describe(descriptor, attribute->attnum, column, arena);
}

static void describe_key(SourceTable *source, Relation relation, Arena *arena)
{
    TableKey key = table_key_find(RelationGetRelid(relation), relation->rd_rel->relreplident);
    size_t *columns = ARENA_NEW(arena, size_t, (size_t)key.count);
    for (int i = 0; i < key.count; i++)
        for (size_t column = 0; column < source->table.column_count; column++)
            if (source->attributes[column] == AttrNumberGetAttrOffset(key.columns[i]))
                columns[source->table.key_count++] = column;
    source->table.key = columns;
    source->key_is_logged = key.is_logged;
    source->logs_whole_old_row = relation->rd_rel->relreplident == REPLICA_IDENTITY_FULL;
}

void source_table_describe(SourceTable *source, Relation relation, Arena *arena)
{
    TupleDesc descriptor = RelationGetDescr(relation);
    size_t width = (size_t)descriptor->natts;
    Column *columns = ARENA_NEW(arena, Column, width);
    source->table.columns = columns;
    source->attributes = ARENA_NEW(arena, int, width);
    source->readers = ARENA_NEW(arena, DatumReader, width);
    source->values = ARENA_NEW(arena, Datum, width);
    source->nulls = ARENA_NEW(arena, bool, width);
    source->width = descriptor->natts;
    for (int i = 0; i < descriptor->natts; i++) {
        if (!attribute_is_stored(TupleDescAttr(descriptor, i)))
            continue;
        size_t column = source->table.column_count++;
        source->attributes[column] = i;
        describe_column(source, descriptor, i, &columns[column], &source->readers[column], arena);
    }
    describe_key(source, relation, arena);
}

static size_t written_size(const SourceTable *source, ColumnType type, const Cell *cell)
{
    enum { WORTH_A_SCAN = 64 * 1024 };
    if (cell->state != CELL_VALUE || type == COLUMN_DECIMAL)
        return 0;
    bool is_escaped = source->is_written_as_json && type != COLUMN_BINARY && type != COLUMN_UNKNOWN;
    return is_escaped && cell->bytes.length > WORTH_A_SCAN ? json_string_size(cell->bytes)
                                                           : cell->bytes.length;
}

static void read_within(SourceTable *source, size_t column, Datum datum, Cell *cell,
                        size_t *size_left, Arena *arena)
{
    const char *stored = DatumGetPointer(datum);
    bool is_packed = VARATT_IS_COMPRESSED(stored) || VARATT_IS_EXTERNAL_INDIRECT(stored);
    size_t size = is_packed ? toast_raw_datum_size(datum) : 0;
    if (size <= *size_left) {
        datum_read(&source->readers[column], datum, cell, arena);
        size = written_size(source, source->table.columns[column].type, cell);
    }
    if (size <= *size_left)
        *size_left -= size;
    else
        *cell = (Cell){CELL_UNREADABLE,
                       .reason = "it takes the change past the limit of 512 MiB. Leave the column "
                                 "out with column.exclude.list, or set "
                                 "event.converting.failure.handling.mode=warn to send NULL"};
}

void source_table_read(SourceTable *source, TupleDesc descriptor, HeapTuple tuple, bool is_old,
                       const bool *wanted, Cell *cells, size_t *size_left, Arena *arena)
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
        else if (source->readers[i].is_varlena)
            read_within(source, i, source->values[attribute], &cells[i], size_left, arena);
        else
            datum_read(&source->readers[i], source->values[attribute], &cells[i], arena);
    }
}
