#include "core/plan.h"

#include "core/avro_names.h"
#include "core/avro_writer.h"
#include "core/column_rules.h"
#include "core/header_writer.h"
#include "core/json_writer.h"
#include "core/names.h"
#include "core/reselect.h"
#include "core/selection.h"
#include "core/signal_table.h"
#include "core/string_writer.h"
#include "core/transform_chain.h"

static Writer writer_for(const ConverterOptions *converter)
{
    if (converter->encoding == ENCODING_AVRO)
        return avro_writer(converter->null_becomes_default);
    if (converter->encoding == ENCODING_STRING)
        return string_writer();
    return json_writer((JsonStyle){
        .with_schema = converter->schemas_enable,
        .decimals_as_numbers = converter->decimal_format == DECIMAL_AS_NUMBER,
        .null_becomes_default = converter->null_becomes_default,
    });
}

static Writer writer_for_headers(const ConverterOptions *key)
{
    const HeaderOptions *headers = &key->headers;
    if (headers->encoding == HEADERS_SIMPLE)
        return header_writer(key->null_becomes_default);
    return writer_for(&(ConverterOptions){
        .encoding = headers->encoding == HEADERS_JSON ? ENCODING_JSON : ENCODING_STRING,
        .schemas_enable = headers->schemas_enable,
        .decimal_format = headers->decimal_format,
        .null_becomes_default = headers->replace_null_with_default,
    });
}

Planner planner_new(const Options *options, const Connector *connector, const char *run_id)
{
    return (Planner){
        .options = options,
        .connector = connector,
        .run_id = run_id,
        .key_writer = writer_for(&options->key),
        .value_writer = writer_for(&options->value),
        .header_writer = writer_for_headers(&options->key),
        .key_text_writer = header_writer(options->key.null_becomes_default),
        .comparing_writer = avro_writer(false),
    };
}

static const Column *as_hidden_key(TablePlan *plan, const Column *column)
{
    if (!plan->layout.connector->hidden_key_is_optional)
        return column;
    Column *hidden = ARENA_NEW(plan->arena, Column, 1);
    *hidden = *column;
    hidden->nullable = true;
    hidden->default_kind = DEFAULT_NONE;
    return hidden;
}

/* A placeholder in a key would send the row to another's place. */
static const Mapping *in_key(Arena *arena, const Mapping *mapping)
{
    Mapping *copy = (Mapping *)arena_copy(arena, mapping, sizeof *mapping);
    copy->placeholder =
        (Cell){CELL_UNREADABLE, .reason = "it is part of the key, and the log does not repeat it. "
                                          "Choose another key with message.key.columns"};
    return copy;
}

static bool add_row_field(TablePlan *plan, ColumnField field, Error *error)
{
    TableLayout *layout = &plan->layout;
    field.mapping = column_rules_apply(plan->arena, layout->table, field.mapping, error);
    layout->row[layout->row_count++] = field;
    return field.mapping != NULL;
}

static bool lay_out(TablePlan *plan, Arena *scratch, Error *error)
{
    TableLayout *layout = &plan->layout;
    const Table *table = layout->table;
    bool *is_read = ARENA_NEW(plan->arena, bool, table->column_count);
    bool *in_row = ARENA_NEW(scratch, bool, table->column_count);
    const Mapping **mappings = ARENA_NEW(scratch, const Mapping *, table->column_count);
    for (size_t i = 0; i < table->key_count; i++)
        is_read[table->key[i]] = true;
    for (size_t i = 0; i < table->column_count; i++) {
        Match match = selection_has_column(layout->options, table->schema, table->name,
                                           table->columns[i].name, scratch, error);
        if (match == MATCH_FAILED)
            return false;
        in_row[i] = match == MATCH_YES;
        if (is_read[i] || in_row[i])
            mappings[i] = mapping_new(plan->arena, layout->options,
                                      in_row[i] ? &table->columns[i]
                                                : as_hidden_key(plan, &table->columns[i]));
        is_read[i] = mappings[i] != NULL;
    }
    plan->column_is_read = plan->column_is_shown = is_read;

    const char **names = names_fields(plan->arena, layout->options, table, is_read, error);
    if (!names)
        return false;
    layout->key = ARENA_NEW(plan->arena, ColumnField, table->key_count);
    layout->row = ARENA_NEW(plan->arena, ColumnField, table->column_count);
    for (const size_t *column = table->key; column < table->key + table->key_count; column++)
        if (is_read[*column])
            layout->key[layout->key_count++] =
                (ColumnField){names[*column], *column, in_key(plan->arena, mappings[*column])};
    for (size_t i = 0; i < table->column_count; i++)
        if (is_read[i] && in_row[i] &&
            !add_row_field(plan, (ColumnField){names[i], i, mappings[i]}, error))
            return false;
    return true;
}

static bool fit_transforms(TablePlan *plan, Arena *scratch, Error *error)
{
    const TableLayout *layout = &plan->layout;
    if (layout->options->transforms.count == 0)
        return avro_names_check(scratch, layout, error);
    size_t size = layout->table->column_count * sizeof(bool);
    bool *is_read = (bool *)arena_copy(plan->arena, plan->column_is_read, size);
    bool *is_shown = (bool *)arena_copy(plan->arena, plan->column_is_read, size);
    plan->column_is_read = is_read;
    plan->column_is_shown = is_shown;
    return transform_chain_survey(layout, scratch->allocator, is_read, is_shown, error);
}

bool plan_shows_key(const TablePlan *plan)
{
    for (size_t i = 0; i < plan->layout.key_count; i++)
        if (!plan->column_is_shown[plan->layout.key[i].column])
            return false;
    return true;
}

TablePlan *plan_new_bare(Arena *arena, const Planner *planner, const Table *table)
{
    TablePlan *plan = ARENA_NEW(arena, TablePlan, 1);
    plan->planner = planner;
    plan->arena = arena;
    plan->layout = (TableLayout){
        .options = planner->options,
        .connector = planner->connector,
        .run_id = planner->run_id,
        .table = table,
    };
    return plan;
}

static void compile_comparisons(TablePlan *plan, Arena *scratch, RowId row)
{
    const Planner *planner = plan->planner;
    if (plan->layout.table->key_count > 0)
        plan->key_text[row] = program_compile(plan->arena, scratch, &planner->key_text_writer,
                                              envelope_key(scratch, &plan->layout, row));
    if (planner->options->skip_unchanged)
        plan->row_bytes[row] = program_compile(plan->arena, scratch, &planner->comparing_writer,
                                               envelope_row(scratch, &plan->layout, row));
}

static bool plan_requests(TablePlan *plan, const Table *table, Error *error)
{
    bool *is_read = (bool *)arena_copy(plan->arena, plan->column_is_read, table->column_count);
    plan->column_is_read = is_read;
    plan->carries_signals = signal_table_is(plan->layout.options, table);
    if (plan->carries_signals)
        memset(is_read, true, table->column_count);
    return reselect_plan(plan, table, is_read, error);
}

TablePlan *plan_new(Arena *arena, const Planner *planner, const Table *table, Error *error)
{
    const Options *options = planner->options;
    Table *keyed = (Table *)arena_copy(arena, table, sizeof *table);
    TablePlan *plan = plan_new_bare(arena, planner, keyed);
    TableLayout *layout = &plan->layout;
    plan->tally_name = tally_name(arena_format(arena, "%s.%s", table->schema, table->name));

    Arena scratch = {.allocator = arena->allocator};
    bool fits = (layout->topic = names_topic(arena, options, table, error)) &&
                (!options->topics.adds_key_field ||
                 (layout->origin = names_origin(arena, options, table, error))) &&
                column_rules_choose_key(arena, options, keyed, error) &&
                lay_out(plan, &scratch, error) && fit_transforms(plan, &scratch, error);
    for (RowId row = ROW_BEFORE; fits && row <= ROW_AFTER; row++)
        compile_comparisons(plan, &scratch, row);
    arena_free(&scratch);
    return fits && plan_requests(plan, table, error) ? plan : NULL;
}

static RouteSide describe_side(Arena *scratch, const ConverterOptions *converter,
                               BytesHandling bytes, const Shape *shape)
{
    RouteSide side = {.encoding = converter->encoding,
                      .is_bare =
                          bytes != BYTES_ENCODED && shape && shape->schema->type == SCHEMA_BYTES};
    if (side.encoding == ENCODING_AVRO && shape && !side.is_bare) {
        ByteBuffer text = {.allocator = scratch->allocator};
        avro_put_schema(&text, shape->schema, converter->schema_style, scratch);
        side.schema = buffer_move_to(&text, scratch);
    }
    return side;
}

static void keep(Arena *arena, Bytes *bytes)
{
    if (bytes->data)
        bytes->data = arena_copy(arena, bytes->data, bytes->length);
}

static bool sides_equal(const RouteSide *a, const RouteSide *b)
{
    return a->is_bare == b->is_bare && bytes_equal(a->schema, b->schema);
}

static PlannedRoute *find_or_add_route(TablePlan *plan, Arena *scratch, const RecordDraft *draft)
{
    const Options *options = plan->planner->options;
    Route route = {
        .topic = bytes_of_text(draft->topic),
        .partition = draft->has_partition ? draft->partition : PARTITION_BY_KEY,
        .key = describe_side(scratch, &options->key, options->key_bytes, draft->key),
        .value = describe_side(scratch, &options->value, options->value_bytes, draft->value),
    };
    for (PlannedRoute *known = plan->routes; known; known = known->next)
        if (bytes_equal(known->route.topic, route.topic) &&
            known->route.partition == route.partition &&
            sides_equal(&known->route.key, &route.key) &&
            sides_equal(&known->route.value, &route.value))
            return known;

    keep(plan->arena, &route.topic);
    keep(plan->arena, &route.key.schema);
    keep(plan->arena, &route.value.schema);
    PlannedRoute *added = ARENA_NEW(plan->arena, PlannedRoute, 1);
    *added = (PlannedRoute){.route = route, .next = plan->routes};
    plan->routes = added;
    return added;
}

static void put_bare_bytes(const Writer *writer, ByteBuffer *out, const Schema *schema,
                           const Cell *value, Arena *scratch)
{
    (void)writer;
    (void)schema;
    (void)scratch;
    buffer_put(out, value->bytes);
}

static Program *compile_side(TablePlan *plan, Arena *scratch, const RouteSide *side,
                             const Writer *writer, const Shape *shape)
{
    static const Writer of_bytes = {.write_bare = put_bare_bytes};
    return program_compile(plan->arena, scratch, side->is_bare ? &of_bytes : writer, shape);
}

static RecordPlan *compile(TablePlan *plan, Arena *scratch, const RecordDraft *draft)
{
    RecordPlan *record = ARENA_NEW(plan->arena, RecordPlan, 1);
    record->route = find_or_add_route(plan, scratch, draft);
    const Route *route = &record->route->route;
    if (!draft->key_is_null)
        record->key =
            compile_side(plan, scratch, &route->key, &plan->planner->key_writer, draft->key);
    if (!draft->value_is_null)
        record->value =
            compile_side(plan, scratch, &route->value, &plan->planner->value_writer, draft->value);
    if (draft->sends_timestamp)
        record->timestamp = (const Shape *)arena_copy(plan->arena, draft->timestamp, sizeof(Shape));
    record->headers = ARENA_NEW(plan->arena, HeaderPlan, draft->header_count);
    for (const HeaderDraft *header = draft->headers; record->header_count < draft->header_count;
         header++)
        record->headers[record->header_count++] = (HeaderPlan){
            bytes_of_text(arena_copy_text(plan->arena, header->name)),
            program_compile(plan->arena, scratch, &plan->planner->header_writer, header->value)};
    return record;
}

RecordPlan *plan_compile_outcome(TablePlan *plan, Arena *scratch, const Transforming *work)
{
    RecordPlan *record = work->failure || work->is_dropped ? ARENA_NEW(plan->arena, RecordPlan, 1)
                                                           : compile(plan, scratch, &work->record);
    record->remark = work->remark;
    record->failure = work->failure;
    return record;
}

static RecordPlan *compile_transformed(TablePlan *plan, Arena *scratch, const RecordDraft *draft)
{
    const Options *options = plan->planner->options;
    if (options->transforms.count == 0)
        return compile(plan, scratch, draft);
    Transforming work = transform_chain_run(options, draft, NULL, plan->arena, scratch);
    if (work.question_count == 0)
        return plan_compile_outcome(plan, scratch, &work);
    RecordPlan *record = ARENA_NEW(plan->arena, RecordPlan, 1);
    record->open = ARENA_NEW(plan->arena, OpenRecord, 1);
    record->open->draft = *draft;
    return record;
}

const RecordPlan *plan_compile_draft(TablePlan *plan, Arena *scratch, const RecordDraft *draft)
{
    RecordPlan *record = compile_transformed(plan, scratch, draft);
    record->event_topic = draft->value_is_null ? NULL : draft->topic;
    return record;
}

void plan_compile_record(TablePlan *plan, RecordKind kind)
{
    Arena scratch = {.allocator = plan->arena->allocator};
    RecordDraft draft = envelope_draft(&scratch, &plan->layout, kind);
    plan->records[kind] = plan_compile_draft(plan, &scratch, &draft);
    if (plan->records[kind]->open)
        plan->records[kind]->open->draft = envelope_draft(plan->arena, &plan->layout, kind);
    arena_free(&scratch);
}
