#include "core/envelope.h"

#include "core/names.h"
#include "core/version.h"

/* In the form of Debezium's versions, for consumers that parse it. */
#define SOURCE_VERSION ROWCAST_VERSION ".Rowcast"

static const Schema STRING = {.type = SCHEMA_STRING};
static const Schema INT64 = {.type = SCHEMA_INT64};
static const Schema OPTIONAL_INT64 = {.type = SCHEMA_INT64, .optional = true};

typedef struct KindTraits {
    const char *op; /* NULL for a tombstone */
    bool has_before;
    bool has_after;
    const char *other_key_header;
} KindTraits;

static const KindTraits KIND_TRAITS[RECORD_KIND_COUNT] = {
    [RECORD_CREATE] = {"c", false, true, NULL},
    [RECORD_READ] = {"r", false, true, NULL},
    [RECORD_UPDATE] = {"u", true, true, NULL},
    [RECORD_UPDATE_WITHOUT_BEFORE] = {"u", false, true, NULL},
    [RECORD_DELETE] = {"d", true, false, NULL},
    [RECORD_DELETE_WITHOUT_BEFORE] = {"d", false, false, NULL},
    [RECORD_TOMBSTONE] = {NULL, true, false, NULL},
    [RECORD_TRUNCATE] = {"t", false, false, NULL},
    [RECORD_OLD_KEY_DELETE] = {"d", true, false, "__debezium.newkey"},
    [RECORD_OLD_KEY_TOMBSTONE] = {NULL, true, false, "__debezium.newkey"},
    [RECORD_NEW_KEY_CREATE] = {"c", false, true, "__debezium.oldkey"},
};

static const Shape *text(Arena *arena, const char *value)
{
    return shape_of_constant(arena, &STRING, cell_of_text(value));
}

static const Shape *null_of(Arena *arena, const Schema *schema)
{
    return shape_of_constant(arena, schema, cell_of_state(CELL_NULL));
}

static void add_clock(StructShape *parent, const char *name, const Schema *schema, ClockCell clock)
{
    struct_shape_add(parent, name, shape_of_cell(parent->arena, schema, ROW_CLOCKS, clock, NULL));
}

static const Shape *columns_of(StructShape record, const ColumnField *fields, size_t count,
                               RowId row)
{
    for (const ColumnField *field = fields; field < fields + count; field++)
        struct_shape_add(&record, field->name,
                         shape_of_cell(record.arena, field->mapping->schema, row, field->column,
                                       field->mapping));
    return record.shape;
}

static StructShape begin_record(Arena *arena, const TableLayout *layout, const char *kind,
                                int version, bool optional)
{
    return struct_shape_begin(arena, names_record(arena, layout->options, layout->topic, kind),
                              version, optional);
}

const Shape *envelope_key(Arena *arena, const TableLayout *layout, RowId row)
{
    if (layout->table->key_count == 0)
        return NULL;
    StructShape key = begin_record(arena, layout, "Key", 0, false);
    columns_of(key, layout->key, layout->key_count, row);
    if (layout->origin)
        struct_shape_add(&key, layout->options->topics.key_field, text(arena, layout->origin));
    return key.shape;
}

const Shape *envelope_row(Arena *arena, const TableLayout *layout, RowId row)
{
    return columns_of(begin_record(arena, layout, "Value", 0, true), layout->row, layout->row_count,
                      row);
}

static const Shape *row_image(Arena *arena, const TableLayout *layout, RowId row, bool present)
{
    const Shape *image = envelope_row(arena, layout, row);
    return present ? image : null_of(arena, image->schema);
}

static const Shape *snapshot_marker(Arena *arena, const Options *options, bool is_read)
{
    static const Cell not_a_snapshot = {.bytes = {"false", sizeof "false" - 1}};
    static SchemaParameter allowed = {
        "allowed",
        "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental"};
    static const Schema marker = {SCHEMA_STRING,
                                  true,
                                  DEBEZIUM_DATA_TYPE("Enum"),
                                  1,
                                  .default_value = &not_a_snapshot,
                                  .parameters = &allowed,
                                  .parameter_count = 1};
    const Schema *schema = &marker;
    if (is_read)
        return shape_of_cell(arena, schema, ROW_CLOCKS, CLOCK_SNAPSHOT_MARKER, NULL);
    /* Debezium leaves it null, and its converters fill in the default unless told not to. So
     * consumers know null only where the config says so. */
    return options->value.null_handling_is_stated
               ? null_of(arena, schema)
               : shape_of_constant(arena, schema, not_a_snapshot);
}

static const Shape *source_field(Arena *arena, const SourceField *field, const Table *table)
{
    switch (field->kind) {
    case SOURCE_FIELD_OF_CHANGE:
        return shape_of_cell(arena, &field->schema, ROW_CHANGE_SOURCE, field->index, NULL);
    case SOURCE_FIELD_OF_MOMENT:
        return shape_of_cell(arena, &field->schema, ROW_MOMENT_SOURCE, field->index, NULL);
    case SOURCE_FIELD_SCHEMA:
        return shape_of_constant(arena, &field->schema, cell_of_text(table->schema));
    case SOURCE_FIELD_TABLE:
        return shape_of_constant(arena, &field->schema, cell_of_text_or_null(table->name));
    default:
        return null_of(arena, &field->schema);
    }
}

static void add_source_field(StructShape *source, const SourceField *field, const Table *table)
{
    struct_shape_add(source, field->name, source_field(source->arena, field, table));
}

const Shape *envelope_source(Arena *arena, const TableLayout *layout, bool is_read)
{
    const Connector *connector = layout->connector;
    StructShape source = struct_shape_begin(
        arena, arena_format(arena, "io.debezium.connector.%s.Source", connector->name), 1, false);
    struct_shape_add(&source, "version", text(arena, SOURCE_VERSION));
    struct_shape_add(&source, "connector", text(arena, connector->name));
    struct_shape_add(&source, "name", text(arena, layout->options->topic_prefix));
    add_clock(&source, "ts_ms", &INT64, CLOCK_SOURCE_MILLIS);
    struct_shape_add(&source, "snapshot", snapshot_marker(arena, layout->options, is_read));
    struct_shape_add(&source, "db", text(arena, layout->table->database));
    add_source_field(&source, &connector->sequence, layout->table);
    add_clock(&source, "ts_us", &OPTIONAL_INT64, CLOCK_SOURCE_MICROS);
    add_clock(&source, "ts_ns", &OPTIONAL_INT64, CLOCK_SOURCE_NANOS);
    for (size_t i = 0; i < connector->field_count; i++)
        add_source_field(&source, &connector->fields[i], layout->table);
    return source.shape;
}

const Shape *envelope_transaction(Arena *arena, const Options *options)
{
    static SchemaField fields[] = {
        {"id", &STRING}, {"total_order", &INT64}, {"data_collection_order", &INT64}};
    static const Schema block = {
        SCHEMA_STRUCT, true, "event.block", 1, .fields = fields, .field_count = COUNT_OF(fields)};
    return options->transaction_metadata ? shape_of_cell(arena, &block, ROW_TRANSACTION, 0, NULL)
                                         : null_of(arena, &block);
}

static const Shape *envelope(Arena *arena, const TableLayout *layout, const KindTraits *traits)
{
    StructShape value = begin_record(arena, layout, "Envelope", 2, false);
    struct_shape_add(&value, "before", row_image(arena, layout, ROW_BEFORE, traits->has_before));
    struct_shape_add(&value, "after", row_image(arena, layout, ROW_AFTER, traits->has_after));
    struct_shape_add(&value, "source",
                     envelope_source(arena, layout, traits == &KIND_TRAITS[RECORD_READ]));
    struct_shape_add(&value, "transaction", envelope_transaction(arena, layout->options));
    struct_shape_add(&value, "op", text(arena, traits->op ? traits->op : "d"));
    add_clock(&value, "ts_ms", &OPTIONAL_INT64, CLOCK_NOW_MILLIS);
    add_clock(&value, "ts_us", &OPTIONAL_INT64, CLOCK_NOW_MICROS);
    add_clock(&value, "ts_ns", &OPTIONAL_INT64, CLOCK_NOW_NANOS);
    return value.shape;
}

static void add_header(Arena *arena, RecordDraft *draft, const char *name, const Shape *value)
{
    *ARENA_PUSH(arena, draft->headers, draft->header_count) = (HeaderDraft){name, value};
}

void envelope_add_context_headers(Arena *arena, const TableLayout *layout, RecordDraft *draft)
{
    if (!layout->options->extended_headers)
        return;
    add_header(arena, draft, "__debezium.context.connectorLogicalName",
               text(arena, layout->options->topic_prefix));
    add_header(arena, draft, "__debezium.context.taskId", text(arena, "0"));
    add_header(arena, draft, "__debezium.context.connectorName",
               text(arena, layout->connector->name));
    add_header(arena, draft, "__debezium.context.runId", text(arena, layout->run_id));
}

RecordDraft envelope_draft(Arena *arena, const TableLayout *layout, RecordKind kind)
{
    const KindTraits *traits = &KIND_TRAITS[kind];
    RecordDraft draft = {
        .topic = layout->topic,
        .key = envelope_key(arena, layout, traits->has_after ? ROW_AFTER : ROW_BEFORE),
        .value = envelope(arena, layout, traits),
        .value_is_null = !traits->op,
        .is_of_signal_table = signal_options_name_table(&layout->options->signals,
                                                        layout->table->schema, layout->table->name),
    };
    draft.key_is_null = !draft.key || !(traits->has_before || traits->has_after);

    if (traits->other_key_header)
        add_header(arena, &draft, traits->other_key_header,
                   envelope_key(arena, layout, traits->has_after ? ROW_BEFORE : ROW_AFTER));
    envelope_add_context_headers(arena, layout, &draft);
    return draft;
}
