#include "core/notices.h"

#define COMMON_TYPE(name) "io.debezium.connector.common." name

static const Schema STRING = {.type = SCHEMA_STRING};
static const Schema INT64 = {.type = SCHEMA_INT64};
static const Schema OPTIONAL_STRING = {.type = SCHEMA_STRING, .optional = true};
static const Schema OPTIONAL_INT64 = {.type = SCHEMA_INT64, .optional = true};

/* A notice's own values are the cells of ROW_AFTER. */
static void add_cell(StructShape *parent, const char *name, const Schema *schema, size_t index)
{
    struct_shape_add(parent, name, shape_of_cell(parent->arena, schema, ROW_AFTER, index, NULL));
}

static void add_clock(StructShape *parent, const Schema *schema, ClockCell clock)
{
    struct_shape_add(parent, "ts_ms",
                     shape_of_cell(parent->arena, schema, ROW_CLOCKS, clock, NULL));
}

static TablePlan *bare_plan(Notices *notices)
{
    Arena *arena = &notices->encoder->arena;
    Table *table = ARENA_NEW(arena, Table, 1);
    *table = (Table){.database = notices->database, .schema = "", .name = ""};
    return plan_new_bare(arena, &notices->encoder->planner, table);
}

enum { BOUND_STATUS, BOUND_ID, BOUND_COUNT, BOUND_TABLES };

static const RecordPlan *plan_bounds(TablePlan *plan)
{
    Arena *arena = plan->arena;
    const Options *options = plan->layout.options;
    Schema *table = schema_new_named(arena, SCHEMA_STRUCT, "event.collection");
    table->optional = true;
    schema_add_field(arena, table, "data_collection", &STRING);
    schema_add_field(arena, table, "event_count", &INT64);
    Schema *tables = schema_new_optional(arena, SCHEMA_ARRAY);
    tables->items = table;

    StructShape key = struct_shape_begin(arena, COMMON_TYPE("TransactionMetadataKey"), 1, false);
    add_cell(&key, "id", &STRING, BOUND_ID);
    StructShape value =
        struct_shape_begin(arena, COMMON_TYPE("TransactionMetadataValue"), 1, false);
    add_cell(&value, "status", &STRING, BOUND_STATUS);
    add_cell(&value, "id", &STRING, BOUND_ID);
    add_cell(&value, "event_count", &OPTIONAL_INT64, BOUND_COUNT);
    add_cell(&value, "data_collections", tables, BOUND_TABLES);
    add_clock(&value, &INT64, CLOCK_SOURCE_MILLIS);
    const char *topic = options->topics.transaction_name;
    return plan_compile_draft(
        plan, arena, &(RecordDraft){.topic = topic, .key = key.shape, .value = value.shape});
}

static void put_bound(Notices *notices, Cell *cells, ByteBuffer *out)
{
    if (!notices->transaction)
        notices->transaction = plan_bounds(bare_plan(notices));
    encoder_put_record(notices->encoder, notices->transaction, &(Change){.after = cells}, out);
    tally_clear(&notices->encoder->tally);
}

void notices_put_begin(Notices *notices, Bytes transaction, ByteBuffer *out)
{
    put_bound(notices,
              (Cell[]){cell_of_text("BEGIN"), cell_of_bytes(transaction), cell_of_state(CELL_NULL),
                       cell_of_state(CELL_NULL)},
              out);
}

void notices_put_end(Notices *notices, Bytes transaction, ByteBuffer *out)
{
    Tally *tally = &notices->encoder->tally;
    put_bound(notices,
              (Cell[]){cell_of_text("END"), cell_of_bytes(transaction),
                       cell_of_integer(tally->total), tally_by_table(tally)},
              out);
}

enum { MESSAGE_PREFIX, MESSAGE_CONTENT };

static StructShape begin_message_part(const TablePlan *plan, const char *suffix)
{
    return struct_shape_begin(plan->arena,
                              arena_format(plan->arena, "io.debezium.connector.%s.Message%s",
                                           plan->layout.connector->name, suffix),
                              1, false);
}

static const RecordPlan *plan_message(TablePlan *plan)
{
    static const Column content = {.name = "content", .type = COLUMN_BINARY, .nullable = true};
    Arena *arena = plan->arena;
    const Options *options = plan->layout.options;
    const Mapping *mapping = mapping_new(arena, options, &content);
    StructShape message = begin_message_part(plan, "");
    add_cell(&message, "prefix", &OPTIONAL_STRING, MESSAGE_PREFIX);
    struct_shape_add(&message, content.name,
                     shape_of_cell(arena, mapping->schema, ROW_AFTER, MESSAGE_CONTENT, mapping));

    StructShape key = begin_message_part(plan, "Key");
    add_cell(&key, "prefix", &OPTIONAL_STRING, MESSAGE_PREFIX);
    StructShape value = begin_message_part(plan, "Value");
    struct_shape_add(&value, "op", shape_of_constant(arena, &STRING, cell_of_text("m")));
    add_clock(&value, &OPTIONAL_INT64, CLOCK_NOW_MILLIS);
    struct_shape_add(&value, "source", envelope_source(arena, &plan->layout, false));
    struct_shape_add(&value, "transaction", envelope_transaction(arena, options));
    struct_shape_add(&value, "message", message.shape);
    const char *topic = arena_format(arena, "%s.message", options->topic_prefix);
    return plan_compile_draft(
        plan, arena, &(RecordDraft){.topic = topic, .key = key.shape, .value = value.shape});
}

bool notices_put_message(Notices *notices, const char *prefix, Bytes content, Change change,
                         ByteBuffer *out)
{
    if (!notices->message)
        notices->message = plan_message(bare_plan(notices));
    change.after = (Cell[]){cell_of_text(prefix), cell_of_bytes(content)};
    return content.length <= CHANGE_SIZE_MAX &&
           encoder_put_record(notices->encoder, notices->message, &change, out);
}

/* Rare enough for a plan of its own each time. */
void notices_put_schema_change(Encoder *encoder, const char *database, const char *source_table,
                               const SchemaChange *change, const Cell *source, ByteBuffer *out)
{
    Arena arena = {.allocator = encoder->arena.allocator};
    Table table = {.database = database, .schema = database, .name = source_table};
    TablePlan *plan = plan_new_bare(&arena, &encoder->planner, &table);
    RecordDraft draft = schema_change_draft(&arena, &plan->layout, change);
    if (!encoder_put_record(encoder, plan_compile_draft(plan, &arena, &draft),
                            &(Change){.source = source}, out))
        encoder->warn(
            "A schema change is too large for a record or for a transform, and is not sent.");
    encoder_forget_plan(encoder, plan);
    arena_free(&arena);
}

static void put_aside(const Options *options, const RecordDraft *draft,
                      void (*warn)(const char *message), ByteBuffer *out)
{
    Encoder encoder;
    encoder_init(&encoder, out->allocator, planner_new(options, NULL, NULL), false, warn);
    encoder.route_count = ROUTE_NUMBER_MAX;
    Arena *arena = &encoder.arena;
    encoder_put_record(
        &encoder, plan_compile_draft(plan_new_bare(arena, &encoder.planner, NULL), arena, draft),
        &(Change){0}, out);
    encoder_free(&encoder);
}

static void add_constant(StructShape *parent, const char *name, const Schema *schema, Cell value)
{
    struct_shape_add(parent, name, shape_of_constant(parent->arena, schema, value));
}

void notices_put_notification(const Options *options, const Notification *notification,
                              void (*warn)(const char *message), ByteBuffer *out)
{
    static const Schema map = {SCHEMA_MAP, true, .items = &STRING};
    Arena arena = {.allocator = out->allocator};
    const Properties *data = &notification->data;
    Cell *items = ARENA_NEW(&arena, Cell, 2 * data->count);
    for (size_t i = 0; i < data->count; i++) {
        items[2 * i] = cell_of_text(data->items[i].name);
        items[2 * i + 1] = cell_of_text(data->items[i].value);
    }
    StructShape key = struct_shape_begin(&arena, COMMON_TYPE("NotificationKey"), 1, false);
    add_constant(&key, "id", &STRING, cell_of_text(notification->id));
    StructShape value = struct_shape_begin(&arena, COMMON_TYPE("Notification"), 1, false);
    add_constant(&value, "id", &STRING, cell_of_text(notification->id));
    add_constant(&value, "type", &STRING, cell_of_text(notification->type));
    add_constant(&value, "aggregate_type", &STRING, cell_of_text(notification->aggregate_type));
    add_constant(&value, "additional_data", &map, cell_of_list(items, data->count));
    add_constant(&value, "timestamp", &INT64, cell_of_integer(notification->millis));
    put_aside(options,
              &(RecordDraft){
                  .topic = options->notifications.topic, .key = key.shape, .value = value.shape},
              warn, out);
    arena_free(&arena);
}

void notices_put_heartbeat(const Options *options, int64_t now_millis,
                           void (*warn)(const char *message), ByteBuffer *out)
{
    Arena arena = {.allocator = out->allocator};
    StructShape key = struct_shape_begin(&arena, COMMON_TYPE("ServerNameKey"), 1, false);
    add_constant(&key, "serverName", &STRING, cell_of_text(options->topic_prefix));
    StructShape value = struct_shape_begin(&arena, COMMON_TYPE("Heartbeat"), 1, false);
    add_constant(&value, "ts_ms", &INT64, cell_of_integer(now_millis));

    const TopicOptions *topics = &options->topics;
    RecordDraft draft = {
        .topic = topics->heartbeat_name ? topics->heartbeat_name
                                        : arena_format(&arena, "%s%s%s", topics->heartbeat_prefix,
                                                       topics->delimiter, options->topic_prefix),
        .has_partition = true,
        .key = key.shape,
        .value = value.shape,
    };
    put_aside(options, &draft, warn, out);
    arena_free(&arena);
}
