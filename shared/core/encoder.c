#include "core/encoder.h"

#include "core/dead_letter.h"
#include "core/lines.h"
#include "core/utf8.h"

enum { RECORDS_PER_CHANGE_MAX = 3, KEY_SHOWN_MAX = 200 };

/* One change on its way through the encoder. */
typedef struct Pass {
    Encoder *encoder;
    TablePlan *plan;
    ProgramInput input;
    bool in_key; /* a wrong key sends a row to another's place, so no mode lets that pass */
    Error *error;
    bool is_inconvertible; /* the error is about a value */
    const char *failure;   /* of a dead letter: why the change is one */
    Cell place[4];         /* the transaction block, then its fields */
} Pass;

void encoder_init(Encoder *encoder, Allocator allocator, Planner planner, bool as_lines,
                  void (*warn)(const char *message))
{
    *encoder = (Encoder){
        .planner = planner, .as_lines = as_lines, .warn = warn, .scratch.allocator = allocator};
    encoder->arena.allocator = encoder->tally.arena.allocator = allocator;
    encoder->variants.arena.allocator = allocator;
    encoder->key = encoder->value = encoder->header = encoder->headers =
        encoder->free_route_numbers = (ByteBuffer){.allocator = allocator};
}

void encoder_set_moment(Encoder *encoder, const Moment *moment)
{
    encoder->moment_count++;
    encoder->moment_source = moment->source;
    encoder->clocks[CLOCK_SOURCE_MILLIS].integer = moment->source_micros / 1000;
    encoder->clocks[CLOCK_SOURCE_MICROS].integer = moment->source_micros;
    encoder->clocks[CLOCK_SOURCE_NANOS].integer = (int64_t)((uint64_t)moment->source_micros * 1000);
    encoder->clocks[CLOCK_NOW_MILLIS].integer = moment->now_nanos / 1000000;
    encoder->clocks[CLOCK_NOW_MICROS].integer = moment->now_nanos / 1000;
    encoder->clocks[CLOCK_NOW_NANOS].integer = moment->now_nanos;
}

void encoder_set_marker(Encoder *encoder, const char *marker)
{
    encoder->moment_count++;
    encoder->clocks[CLOCK_SNAPSHOT_MARKER] = cell_of_text(marker);
}

void encoder_free(Encoder *encoder)
{
    arena_free(&encoder->arena);
    arena_free(&encoder->tally.arena);
    arena_free(&encoder->scratch);
    variants_clear(&encoder->variants);
    buffer_free(&encoder->key);
    buffer_free(&encoder->value);
    buffer_free(&encoder->header);
    buffer_free(&encoder->headers);
    buffer_free(&encoder->free_route_numbers);
}

static bool give_up(void *context, const Mapping *mapping, const char *reason)
{
    (void)context;
    (void)mapping;
    (void)reason;
    return false;
}

/* " with key {…}", or nothing where there is none to show. */
static const char *describe_key(const Pass *pass)
{
    RowId row = pass->input.rows[ROW_AFTER] ? ROW_AFTER : ROW_BEFORE;
    if (!pass->plan->key_text[row] || !pass->input.rows[row] || !plan_shows_key(pass->plan))
        return "";
    ProgramInput input = pass->input;
    input.on_failure = give_up;
    ByteBuffer text = {.allocator = input.scratch->allocator};
    bool whole = program_run(pass->plan->key_text[row], &input, &text);
    Bytes key = buffer_move_to(&text, input.scratch);
    size_t shown = utf8_valid_prefix(
        (Bytes){key.data, key.length < KEY_SHOWN_MAX ? key.length : KEY_SHOWN_MAX});
    return arena_format(input.scratch, " with key %.*s%s", (int)shown, key.data,
                        whole && shown == key.length ? "" : "...");
}

/* Puts the table and the key before a sentence about a whole record. */
static const char *locate(const Pass *pass, const char *sentence)
{
    if (!pass->plan)
        return arena_format(pass->input.scratch, "A record that is no table's row: %s", sentence);
    const Table *table = pass->plan->layout.table;
    const char *key = describe_key(pass);
    return arena_format(pass->input.scratch, "Table %s.%s%s%s: %s", table->schema, table->name,
                        *key ? ", the row" : "", key, sentence);
}

static bool fail_whole_record(Pass *pass, const char *sentence)
{
    pass->is_inconvertible = true;
    if (pass->plan)
        return FAIL(pass->error, ERROR_PERMANENT, "%s", locate(pass, sentence));
    pass->encoder->warn(locate(pass, sentence));
    return false;
}

static bool handle_failure(void *context, const Mapping *mapping, const char *reason)
{
    Pass *pass = context;
    if (!mapping)
        return fail_whole_record(pass, reason);
    FailureMode mode = pass->encoder->planner.options->converting_failure_mode;
    bool has_stand_in =
        !pass->in_key && (mapping->schema->optional || mapping->schema->default_value);
    if (pass->failure || (has_stand_in && mode == FAILURE_SKIP))
        return true;

    const Table *table = pass->plan->layout.table;
    const char *message = arena_format(
        pass->input.scratch, "Table %s.%s: cannot convert column \"%s\" of the row%s: %s.",
        table->schema, table->name, mapping->column->name, describe_key(pass), reason);
    pass->is_inconvertible = !has_stand_in || mode == FAILURE_FAIL;
    if (pass->is_inconvertible)
        return FAIL(pass->error, ERROR_PERMANENT, "%s", message);
    pass->encoder->warn(message);
    return true;
}

/* Missing bytes where there is no program. */
static bool run(Pass *pass, Program *program, bool in_key, ByteBuffer *buffer, Bytes *result)
{
    *result = (Bytes){NULL, 0};
    if (!program)
        return true;
    buffer_clear(buffer);
    pass->in_key = in_key;
    bool done = program_run(program, &pass->input, buffer);
    if (!program_gave_null(program))
        *result = buffer_contents(buffer);
    return done;
}

/* `end_max` bounds the length of `out`. */
static bool put_record(Pass *pass, const RecordPlan *plan, ByteBuffer *out, size_t end_max)
{
    Encoder *encoder = pass->encoder;
    Record record = {.route = plan->route->route.number,
                     .headers.count = (int64_t)plan->header_count};
    if (!run(pass, plan->key, true, &encoder->key, &record.key) ||
        !run(pass, plan->value, false, &encoder->value, &record.value))
        return false;
    Cell timestamp;
    if (plan->timestamp && !program_evaluate(plan->timestamp, &pass->input, &timestamp))
        return false;
    record.timestamp = plan->timestamp ? timestamp.integer : 0;
    buffer_clear(&encoder->headers);
    for (size_t i = 0; i < plan->header_count && encoder->headers.length <= CHANGE_SIZE_MAX; i++) {
        Bytes value;
        if (!run(pass, plan->headers[i].value, true, &encoder->header, &value))
            return false;
        pairs_put(&encoder->headers, plan->headers[i].name, value);
    }
    if (pass->failure) {
        pairs_put(&encoder->headers, bytes_of_text(DEAD_LETTER_REASON_HEADER),
                  bytes_of_text(pass->failure));
        record.headers.count++;
    }
    record.headers.encoded = buffer_contents(&encoder->headers);
    if (out->length + record.key.length + record.value.length + record.headers.encoded.length >
        end_max)
        return fail_whole_record(pass, CHANGE_IS_TOO_LARGE);

    if (encoder->as_lines)
        line_put(out, plan->route->route.topic, &record);
    else
        frame_put_record(out, &record);
    return true;
}

static void announce(Encoder *encoder, PlannedRoute *planned, ByteBuffer *out)
{
    if (planned->announced || encoder->as_lines)
        return;
    ByteBuffer *free_numbers = &encoder->free_route_numbers;
    if (free_numbers->length > 0) {
        free_numbers->length -= sizeof(int32_t);
        memcpy(&planned->route.number, free_numbers->data + free_numbers->length, sizeof(int32_t));
    } else {
        planned->route.number = encoder->route_count++;
    }
    frame_put_route(out, &planned->route);
    planned->announced = true;
}

void encoder_forget_plan(Encoder *encoder, const TablePlan *plan)
{
    for (const PlannedRoute *planned = plan->routes; planned; planned = planned->next)
        if (planned->announced)
            buffer_put(&encoder->free_route_numbers,
                       (Bytes){(const char *)&planned->route.number, sizeof(int32_t)});
    if (plan->dead_letters)
        encoder_forget_plan(encoder, plan->dead_letters);
}

/* Gives the plan that holds for this row, with its route announced. NULL on failure. */
static inline const RecordPlan *prepare(Pass *pass, const RecordPlan *record, ByteBuffer *out)
{
    Encoder *encoder = pass->encoder;
    pass->in_key = false;
    if (record->open && !(record = variants_find(&encoder->variants, &encoder->planner,
                                                 record->open, &pass->input, &encoder->header)))
        return NULL;
    if (record->failure) {
        fail_whole_record(pass, record->failure);
        return NULL;
    }
    if (record->remark)
        encoder->warn(locate(pass, record->remark));
    if (record->route)
        announce(encoder, record->route, out);
    return record;
}

static bool compare_keys(Pass *pass, bool *differ)
{
    Encoder *encoder = pass->encoder;
    Bytes old_key;
    Bytes new_key;
    if (!run(pass, pass->plan->key_text[ROW_BEFORE], true, &encoder->header, &old_key) ||
        !run(pass, pass->plan->key_text[ROW_AFTER], true, &encoder->key, &new_key))
        return false;
    *differ = !bytes_equal(old_key, new_key);
    return true;
}

/* A row that cannot be converted counts as changed, so that its failure is met. So does one whose
 * old values are not all in the log. */
static bool is_unchanged(const Pass *pass, const Change *change)
{
    Encoder *encoder = pass->encoder;
    Program *const *programs = pass->plan->row_bytes;
    if (!programs[ROW_BEFORE])
        return false;
    for (size_t i = 0; i < pass->plan->layout.table->column_count; i++)
        if (pass->plan->column_is_read[i] && change->before[i].state == CELL_OMITTED)
            return false;
    ProgramInput input = pass->input;
    input.on_failure = give_up;
    buffer_clear(&encoder->key);
    buffer_clear(&encoder->value);
    return program_run(programs[ROW_BEFORE], &input, &encoder->key) &&
           program_run(programs[ROW_AFTER], &input, &encoder->value) &&
           bytes_equal(buffer_contents(&encoder->key), buffer_contents(&encoder->value));
}

/* As in Debezium, skipped.operations applies to each record, so also to the halves of a key change.
 */
static size_t choose_records(const Options *options, const Change *change, bool key_changed,
                             RecordKind *kinds)
{
    size_t count = 0;
    if (key_changed) {
        if (!options_skip(options, OPERATION_DELETE)) {
            kinds[count++] = RECORD_OLD_KEY_DELETE;
            if (options->tombstones_on_delete)
                kinds[count++] = RECORD_OLD_KEY_TOMBSTONE;
        }
        if (!options_skip(options, OPERATION_CREATE))
            kinds[count++] = RECORD_NEW_KEY_CREATE;
        return count;
    }
    if (options_skip(options, change->operation))
        return 0;
    switch (change->operation) {
    case OPERATION_CREATE:
        kinds[count++] = RECORD_CREATE;
        break;
    case OPERATION_UPDATE:
        kinds[count++] = change->before ? RECORD_UPDATE : RECORD_UPDATE_WITHOUT_BEFORE;
        break;
    case OPERATION_DELETE:
        kinds[count++] = change->before ? RECORD_DELETE : RECORD_DELETE_WITHOUT_BEFORE;
        if (change->before && options->tombstones_on_delete)
            kinds[count++] = RECORD_TOMBSTONE;
        break;
    case OPERATION_READ:
        kinds[count++] = RECORD_READ;
        break;
    case OPERATION_TRUNCATE:
        kinds[count++] = RECORD_TRUNCATE;
        break;
    }
    return count;
}

void change_recover_unavailable(const TablePlan *plan, const Change *change)
{
    for (size_t i = 0; i < plan->layout.table->column_count; i++)
        if (plan->column_is_read[i] && change->after[i].state == CELL_UNAVAILABLE &&
            change->before[i].state != CELL_OMITTED)
            change->after[i] = change->before[i];
}

static inline void begin_pass(Pass *pass, Encoder *encoder, TablePlan *plan, const Change *change,
                              Error *error)
{
    pass->encoder = encoder;
    pass->plan = plan;
    pass->error = error;
    pass->is_inconvertible = false;
    pass->failure = NULL;
    pass->place[0].state = CELL_NULL;
    if (change->transaction.data) {
        pass->place[0] = (Cell){.fields = &pass->place[1]};
        pass->place[1] = cell_of_bytes(change->transaction);
        pass->place[2] = pass->place[3] = cell_of_integer(0);
    }
    pass->input = (ProgramInput){
        .rows = {change->before, change->after, change->source, pass->place, encoder->moment_source,
                 encoder->clocks},
        .moment = encoder->moment_count,
        .scratch = &encoder->scratch,
        .on_failure = handle_failure,
        .context = pass,
    };
    arena_reset(&encoder->scratch);
    if (encoder->variants.is_full) {
        encoder_forget_plan(encoder, encoder->variants.home);
        variants_clear(&encoder->variants);
    }
}

static void count_event(Pass *pass, TallyName name)
{
    Tally *tally = &pass->encoder->tally;
    pass->place[3] = cell_of_integer(tally_add(tally, name));
    pass->place[2] = cell_of_integer(tally->total);
}

bool encoder_put_record(Encoder *encoder, const RecordPlan *record, const Change *change,
                        ByteBuffer *out)
{
    Pass pass;
    begin_pass(&pass, encoder, NULL, change, NULL);
    if (change->transaction.data)
        count_event(&pass, tally_name(record->event_topic));
    record = prepare(&pass, record, out);
    return record &&
           (!record->route || put_record(&pass, record, out, out->length + CHANGE_SIZE_MAX));
}

static bool put_records(Pass *pass, const Change *change, ByteBuffer *out)
{
    Encoder *encoder = pass->encoder;
    TablePlan *plan = pass->plan;
    bool key_changed = false;
    if (change->before && change->after) {
        change_recover_unavailable(plan, change);
        if (!compare_keys(pass, &key_changed))
            return false;
        if (!key_changed && is_unchanged(pass, change))
            return true;
    }
    RecordKind kinds[RECORDS_PER_CHANGE_MAX];
    size_t count = choose_records(encoder->planner.options, change, key_changed, kinds);

    /* Routes go first, so that they stay when a failure takes the records back. */
    const RecordPlan *records[RECORDS_PER_CHANGE_MAX];
    for (size_t i = 0; i < count; i++)
        if (!(records[i] = prepare(pass, plan_record(plan, kinds[i]), out)))
            return false;
    size_t start = out->length;
    int64_t counted = 0;
    bool done = true;
    for (size_t i = 0; i < count && done; i++) {
        if (change->transaction.data && plan_record(plan, kinds[i])->event_topic) {
            count_event(pass, plan->tally_name);
            counted++;
        }
        done = !records[i]->route || put_record(pass, records[i], out, start + CHANGE_SIZE_MAX);
    }
    if (!done) {
        out->length = start;
        tally_take_back(&encoder->tally, plan->tally_name, counted);
    }
    return done;
}

static bool put_dead_letter(Pass *pass, const Change *change, ByteBuffer *out)
{
    Encoder *encoder = pass->encoder;
    if (!encoder->dead_letter_planner)
        encoder->dead_letter_planner = dead_letter_planner(&encoder->arena, &encoder->planner);
    RecordKind kinds[RECORDS_PER_CHANGE_MAX] = {0};
    choose_records(encoder->dead_letter_planner->options, change, false, kinds);
    const RecordPlan *record =
        dead_letter_plan(pass->plan, encoder->dead_letter_planner, kinds[0], pass->error);
    if (!record)
        return false;
    pass->failure = arena_copy_text(&encoder->scratch, pass->error->message);
    pass->place[0].state = CELL_NULL;
    announce(encoder, record->route, out);
    if (!put_record(pass, record, out, out->length + CHANGE_SIZE_MAX))
        return false;
    encoder->warn(arena_format(&encoder->scratch, "%s The change goes to the topic %s.",
                               pass->failure, encoder->planner.options->dead_letter_topic));
    pass->error->kind = ERROR_NONE;
    return true;
}

bool encoder_put_change(Encoder *encoder, TablePlan *plan, const Change *change, ByteBuffer *out,
                        Error *error)
{
    Pass pass;
    begin_pass(&pass, encoder, plan, change, error);
    return put_records(&pass, change, out) ||
           (pass.is_inconvertible && encoder->planner.options->dead_letter_topic &&
            put_dead_letter(&pass, change, out));
}
