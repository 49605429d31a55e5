#include "column_type.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/syscache.h"

#include "datum_extensions.h"
#include "datum_shapes.h"
#include "display.h"
#include "host.h"
#include "numeric.h"

/* Debezium's habits with a type. */
enum {
    DEFAULTS = 1,       /* a column's default goes in its schema */
    NULL_ELEMENTS = 2,  /* the elements of its arrays are optional */
    MARKED_ARRAYS = 4,  /* an unchanged array gets the placeholder */
    UNKNOWN_ARRAYS = 8, /* it leaves columns of its arrays out */
    COMMON = DEFAULTS | NULL_ELEMENTS,
    NO_ARRAYS = NULL_ELEMENTS | UNKNOWN_ARRAYS,
};

/* The length that the JDBC driver reports where the declaration has none. */
#define UNBOUNDED INT32_MAX

typedef struct KnownType {
    const char *name;
    ColumnType type;
    unsigned habits;
    ReadDatum *read;
    int32 length;
} KnownType;

static const KnownType BUILT_IN_TYPES[] = {
    {"bool", COLUMN_BOOLEAN, COMMON, read_boolean, 1},
    {"int2", COLUMN_INT16, COMMON, read_int16, 5},
    {"int4", COLUMN_INT32, COMMON | MARKED_ARRAYS, read_int32, 10},
    {"int8", COLUMN_INT64, COMMON | MARKED_ARRAYS, read_int64, 19},
    {"oid", COLUMN_INT64, NULL_ELEMENTS, read_oid, 10},
    {"float4", COLUMN_FLOAT32, COMMON, read_float32, 8},
    {"float8", COLUMN_FLOAT64, COMMON, read_float64, 17},
    {"numeric", COLUMN_DECIMAL, COMMON, read_numeric, 0},
    {"money", COLUMN_MONEY, NO_ARRAYS, read_money, UNBOUNDED},
    {"text", COLUMN_TEXT, COMMON | MARKED_ARRAYS, read_text, UNBOUNDED},
    {"varchar", COLUMN_TEXT, COMMON | MARKED_ARRAYS, read_text, UNBOUNDED},
    {"bpchar", COLUMN_TEXT, COMMON | MARKED_ARRAYS, read_text, UNBOUNDED},
    {"name", COLUMN_TEXT, NO_ARRAYS, read_printed, UNBOUNDED},
    {"char", COLUMN_TEXT, NULL_ELEMENTS, read_printed, 1},
    {"bytea", COLUMN_BINARY, NULL_ELEMENTS | MARKED_ARRAYS, read_bytes, UNBOUNDED},
    {"uuid", COLUMN_UUID, COMMON | MARKED_ARRAYS, read_uuid, UNBOUNDED},
    {"json", COLUMN_JSON, COMMON | MARKED_ARRAYS, read_text, UNBOUNDED},
    {"jsonb", COLUMN_JSON, COMMON | MARKED_ARRAYS, read_jsonb, UNBOUNDED},
    /* The server rewrites the XML declaration. */
    {"xml", COLUMN_XML, DEFAULTS | NO_ARRAYS, read_printed, UNBOUNDED},
    {"date", COLUMN_DATE, COMMON | MARKED_ARRAYS, read_date, 13},
    {"time", COLUMN_TIME, COMMON, read_int64, 8},
    {"timetz", COLUMN_ZONED_TIME, NULL_ELEMENTS, read_zoned_time, 14},
    {"timestamp", COLUMN_TIMESTAMP, COMMON, read_timestamp, 22},
    {"timestamptz", COLUMN_ZONED_TIMESTAMP, COMMON, read_timestamp, 28},
    {"interval", COLUMN_INTERVAL, DEFAULTS | NO_ARRAYS, read_interval, 49},
    {"bit", COLUMN_BITS, COMMON, read_bits, UNBOUNDED},
    {"varbit", COLUMN_BITS, DEFAULTS | NO_ARRAYS, read_bits, UNBOUNDED},
    {"inet", COLUMN_PRINTED, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"cidr", COLUMN_PRINTED, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"macaddr", COLUMN_PRINTED, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"macaddr8", COLUMN_PRINTED, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"int4range", COLUMN_PRINTED, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"int8range", COLUMN_PRINTED, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"numrange", COLUMN_PRINTED, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"daterange", COLUMN_PRINTED, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"tsrange", COLUMN_PRINTED, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"tstzrange", COLUMN_PRINTED, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"tsvector", COLUMN_LEXEMES, 0, read_printed, UNBOUNDED},
    {"point", COLUMN_POINT, NO_ARRAYS, read_point, UNBOUNDED},
    {"box", COLUMN_GEOMETRY, NULL_ELEMENTS, read_box, UNBOUNDED},
    {"lseg", COLUMN_GEOMETRY, NULL_ELEMENTS, read_segment, UNBOUNDED},
    {"path", COLUMN_GEOMETRY, NULL_ELEMENTS, read_path, UNBOUNDED},
    {"polygon", COLUMN_GEOMETRY, NULL_ELEMENTS, read_polygon, UNBOUNDED},
    {"circle", COLUMN_CIRCLE, NULL_ELEMENTS, read_circle, UNBOUNDED},
    {"line", COLUMN_LINE, NULL_ELEMENTS, read_line, UNBOUNDED},
    {0},
};

static const KnownType EXTENSION_TYPES[] = {
    {"citext", COLUMN_TEXT, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"isbn", COLUMN_PRINTED, 0, read_printed, UNBOUNDED},
    {"ltree", COLUMN_LABEL_PATH, NULL_ELEMENTS, read_printed, UNBOUNDED},
    {"hstore", COLUMN_TEXT_MAP, NULL_ELEMENTS, read_hstore, UNBOUNDED},
    {"geometry", COLUMN_GEOMETRY, NULL_ELEMENTS, read_ewkb, UNBOUNDED},
    {"geography", COLUMN_GEOGRAPHY, NULL_ELEMENTS, read_ewkb, UNBOUNDED},
    {"vector", COLUMN_DOUBLE_VECTOR, 0, read_vector, UNBOUNDED},
    {"halfvec", COLUMN_FLOAT_VECTOR, 0, read_half_vector, UNBOUNDED},
    {"sparsevec", COLUMN_SPARSE_VECTOR, 0, read_sparse_vector, UNBOUNDED},
    {0},
};

static const KnownType ENUM_TYPE = {NULL, COLUMN_ENUM, DEFAULTS, read_enum, UNBOUNDED};
static const KnownType ARRAY_TYPE = {NULL, COLUMN_ARRAY, 0, read_array, UNBOUNDED};
static const KnownType UNKNOWN_TYPE = {NULL, COLUMN_UNKNOWN, 0, read_printed, UNBOUNDED};

static bool uses_send(const KnownType *known)
{
    return known->read == read_ewkb || known->read == read_vector ||
           known->read == read_half_vector || known->read == read_sparse_vector;
}

static const KnownType *find_known(const FormData_pg_type *type)
{
    if (type->typtype == TYPTYPE_ENUM)
        return &ENUM_TYPE;
    if (type->typtype != TYPTYPE_DOMAIN && IsTrueArrayType(type))
        return &ARRAY_TYPE;
    bool is_built_in = type->oid < FirstGenbkiObjectId;
    if (!is_built_in && type->typtype != TYPTYPE_BASE)
        return &UNKNOWN_TYPE;
    for (const KnownType *known = is_built_in ? BUILT_IN_TYPES : EXTENSION_TYPES; known->name;
         known++)
        if (strcmp(known->name, NameStr(type->typname)) == 0 &&
            (!uses_send(known) || OidIsValid(type->typsend)))
            return known;
    return &UNKNOWN_TYPE;
}

static FormData_pg_type look_up(TypeLookup *lookup, Oid oid)
{
    if (oid >= FirstGenbkiObjectId)
        lookup->user_types = list_append_unique_oid(lookup->user_types, oid);
    HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(oid));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for type %u", oid);
    FormData_pg_type type = *(Form_pg_type)GETSTRUCT(tuple);
    ReleaseSysCache(tuple);
    return type;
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

static void read_typmod(const KnownType *known, int32 typmod, Column *column)
{
    enum { FRACTION_DIGITS = 6, PRECISION_MASK = 0xffff };
    DeclaredType *declared = &column->declared;
    declared->length = known->length;
    declared->scale = 0;
    switch (known->type) {
    case COLUMN_FLOAT32:
    case COLUMN_FLOAT64:
        declared->scale = known->length;
        break;
    case COLUMN_DECIMAL:
        numeric_read_typmod(typmod, column);
        declared->length = column->precision;
        declared->scale = column->precision ? column->scale : NOT_DECLARED;
        break;
    case COLUMN_MONEY:
        column->scale = display_money_scale();
        break;
    case COLUMN_TEXT:
        declared->length = typmod >= VARHDRSZ ? typmod - VARHDRSZ : known->length;
        break;
    case COLUMN_BITS:
        declared->length = column->precision = typmod > 0 ? typmod : UNBOUNDED;
        break;
    case COLUMN_TIME:
    case COLUMN_ZONED_TIME:
    case COLUMN_TIMESTAMP:
    case COLUMN_ZONED_TIMESTAMP:
        declared->scale = column->scale =
            typmod >= 0 ? Min(typmod, FRACTION_DIGITS) : FRACTION_DIGITS;
        declared->length += column->scale ? column->scale + 1 : 0;
        break;
    case COLUMN_INTERVAL:
        declared->scale = typmod >= 0 ? typmod & PRECISION_MASK : FRACTION_DIGITS;
        break;
    default:
        break;
    }
}

static void describe(TypeLookup *lookup, const FormData_pg_type *type, const KnownType *known,
                     int32 typmod, Column *column, DatumReader *reader);

/* Debezium follows no domain within an array. */
static void describe_element(TypeLookup *lookup, Oid oid, int32 typmod, Column *column,
                             DatumReader *reader)
{
    FormData_pg_type type = look_up(lookup, oid);
    const KnownType *known = find_known(&type);
    Column *element = ARENA_NEW(lookup->arena, Column, 1);
    element->name = column->name;
    element->nullable = (known->habits & NULL_ELEMENTS) != 0;
    element->has_debezium_placeholder = (known->habits & MARKED_ARRAYS) != 0;
    reader->element = ARENA_NEW(lookup->arena, DatumReader, 1);
    describe(lookup, &type, known, typmod, element, reader->element);

    column->element = element;
    column->declared.length = element->declared.length;
    column->declared.scale = element->declared.scale;
    column->is_unknown_to_debezium =
        element->is_unknown_to_debezium || (known->habits & UNKNOWN_ARRAYS);
}

static void describe(TypeLookup *lookup, const FormData_pg_type *type, const KnownType *known,
                     int32 typmod, Column *column, DatumReader *reader)
{
    read_typmod(known, typmod, column);
    bool is_one_bit = known->type == COLUMN_BITS && typmod == 1;
    column->type = is_one_bit ? COLUMN_BOOLEAN : known->type;
    column->zero = shape_zero(known->read, known->type, lookup->arena);
    column->is_unknown_to_debezium = known == &UNKNOWN_TYPE;
    *reader = (DatumReader){
        .read = is_one_bit ? read_bit : known->read,
        .type = column->type,
        .length = type->typlen,
        .by_value = type->typbyval,
        .alignment = type->typalign,
        .takes_default = (known->habits & DEFAULTS) != 0,
        .money_scale = column->scale,
    };
    if (uses_send(known) || known->read == read_printed || known->read == read_hstore)
        fmgr_info(uses_send(known) ? type->typsend : type->typoutput, &reader->output);
    if (known == &ENUM_TYPE)
        describe_labels(type->oid, column, lookup->arena);
    if (known == &ARRAY_TYPE)
        describe_element(lookup, type->typelem, typmod, column, reader);
}

/* Follows domains down to their base type. Debezium sees only the outermost one's NOT NULL. */
static FormData_pg_type resolve(TypeLookup *lookup, Oid oid, int32 *typmod, Column *column)
{
    FormData_pg_type type = look_up(lookup, oid);
    const char *name = host_name(NameStr(type.typname), lookup->arena);
    column->declared.name = asc_toupper(name, strlen(name));
    column->nullable = column->nullable && !(type.typtype == TYPTYPE_DOMAIN && type.typnotnull);
    for (; type.typtype == TYPTYPE_DOMAIN; type = look_up(lookup, type.typbasetype))
        *typmod = type.typtypmod;
    return type;
}

void column_type_describe(TypeLookup *lookup, Oid type, int32 typmod, Column *column,
                          DatumReader *reader)
{
    FormData_pg_type base = resolve(lookup, type, &typmod, column);
    describe(lookup, &base, find_known(&base), typmod, column, reader);
    reader->takes_default = reader->takes_default && base.oid == type;
}

void column_type_describe_text_form(TypeLookup *lookup, Oid type, int32 typmod, Column *column,
                                    DatumReader *reader)
{
    FormData_pg_type base = resolve(lookup, type, &typmod, column);
    describe(lookup, &base, &UNKNOWN_TYPE, typmod, column, reader);
    column->is_unknown_to_debezium = false;
}
