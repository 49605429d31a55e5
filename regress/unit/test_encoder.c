/* From cells to frames, with a source that is no database. */
#include "support.h"

#include "core/notices.h"

static const Connector CONNECTOR = {
    .name = "test",
    .sequence = {"sequence", {.type = SCHEMA_STRING, .optional = true}, SOURCE_FIELD_NULL, 0}};
static const Column COLUMNS[] = {
    {.name = "id", .type = COLUMN_INT32},
    {.name = "price", .type = COLUMN_DECIMAL, .nullable = true, .precision = 8, .scale = 2},
    {.name = "note",
     .type = COLUMN_TEXT,
     .nullable = true,
     .default_kind = DEFAULT_LITERAL,
     .default_value.bytes = {"none", 4}},
};
static const size_t KEY[] = {0};
static const Table TABLE = {
    "shop", "public", "items", COLUMNS, COUNT_OF(COLUMNS), KEY, .key_count = COUNT_OF(KEY)};

static Encoder encoder;
static TablePlan *plan;
static ByteBuffer out;
static Error error;
static int warnings;

static void count_warning(const char *message)
{
    warnings++;
}

static void begin(const char *properties)
{
    encoder_init(&encoder, HEAP, planner_new(options_of(properties), &CONNECTOR, "run"), false,
                 count_warning);
    plan = plan_new(&test_arena, &encoder.planner, &TABLE, &error);
    out = (ByteBuffer){.allocator = HEAP};
    encoder_set_moment(&encoder, &(Moment){0});
    message_begin(&out);
    warnings = 0;
}

static int end(void **state)
{
    encoder_free(&encoder);
    buffer_free(&out);
    return 0;
}

static Cell *row(int id, CellState price, Cell note)
{
    Cell *cells = ARENA_NEW(&test_arena, Cell, COUNT_OF(COLUMNS));
    cells[0] = cell_of_integer(id);
    cells[1] = (Cell){price, .decimal = decimal_from_integer(&test_arena, 314, 2)};
    cells[2] = note;
    return cells;
}

static bool put(Operation operation, Cell *before, Cell *after)
{
    return encoder_put_change(&encoder, plan,
                              &(Change){.operation = operation, .before = before, .after = after},
                              &out, &error);
}

/* The frames so far, of one kind. */
static size_t take(FrameKind kind, Frame frames[8])
{
    size_t count = 0;
    for (Bytes rest = message_frames(buffer_contents(&out)); rest.length > 0;) {
        assert_true(frame_take(&rest, &frames[count]));
        count += frames[count].kind == kind;
    }
    return count;
}

static const char *only_value(void)
{
    Frame frames[8];
    assert_int_equal(take(FRAME_RECORD, frames), 1);
    return arena_copy(&test_arena, frames[0].record.value.data, frames[0].record.value.length);
}

static void avro_puts_the_default_branch_first(void **state)
{
    begin("");
    assert_true(put(OPERATION_CREATE, NULL, row(1, CELL_VALUE, cell_of_state(CELL_NULL))));
    assert_memory_equal(only_value(), "\x00\x02\x02\x02\x04\x01\x3a\x02", 8);
    Frame frames[8];
    assert_int_equal(take(FRAME_ROUTE, frames), 1);
    assert_bytes_equal(
        frames[0].route.key.schema,
        "{\"type\":\"record\",\"name\":\"Key\",\"namespace\":\"rowcast.public.items\",\"fields\":[{"
        "\"name\":\"id\",\"type\":\"int\"}],\"connect.name\":\"rowcast.public.items.Key\"}");
    assert_contains(plan->routes->route.value.schema.data,
                    "{\"name\":\"note\",\"type\":[{\"type\":\"string\",\"connect.default\":"
                    "\"none\"},\"null\"],\"default\":\"none\"}");
    assert_contains(plan->routes->route.value.schema.data,
                    "{\"name\":\"after\",\"type\":[\"null\",\"Value\"],\"default\":null}");
}

static void a_change_of_key_is_three_records_on_one_route(void **state)
{
    begin("format=json");
    assert_true(put(OPERATION_UPDATE, row(1, CELL_OMITTED, cell_of_state(CELL_OMITTED)),
                    row(2, CELL_VALUE, cell_of_state(CELL_UNAVAILABLE))));
    Frame frames[8];
    assert_int_equal(take(FRAME_ROUTE, frames), 1);
    assert_int_equal(take(FRAME_RECORD, frames), 3);
    assert_bytes_equal(frames[1].record.key, "{\"id\":1}");
    assert_null(frames[1].record.value.data);
    assert_contains(
        arena_copy(&test_arena, frames[2].record.value.data, frames[2].record.value.length),
        "\"after\":{\"id\":2,\"price\":\"ATo=\",\"note\":\"__debezium_unavailable_value\"}");
    Bytes name;
    Bytes value;
    assert_true(pairs_take(&frames[2].record.headers, &name, &value));
    assert_bytes_equal(name, "__debezium.oldkey");
    assert_bytes_equal(value, "{\"id\":1}");
}

static void a_whole_old_row_supplies_unchanged_values(void **state)
{
    begin("format=json\nvalue.converter.decimal.format=numeric");
    assert_true(put(OPERATION_UPDATE, row(1, CELL_NULL, cell_of_text("long")),
                    row(1, CELL_VALUE, cell_of_state(CELL_UNAVAILABLE))));
    assert_contains(only_value(), "\"after\":{\"id\":1,\"price\":3.14,\"note\":\"long\"}");
}

static void a_failure_takes_back_the_whole_change(void **state)
{
    begin("");
    assert_false(put(OPERATION_UPDATE, row(1, CELL_VALUE, cell_of_text("")),
                     row(7, CELL_NAN, cell_of_text(""))));
    assert_contains(error.message, "public.items");
    assert_contains(error.message, "\"price\" of the row with key {\"id\":7}");
    assert_contains(error.message, "decimal.handling.mode");
    Frame frames[8];
    assert_int_equal(take(FRAME_RECORD, frames), 0);
    assert_int_equal(take(FRAME_ROUTE, frames), 1);
}

static void debeziums_defaults_warn_and_replace(void **state)
{
    begin("format=json\ndefaults=debezium");
    assert_true(put(OPERATION_CREATE, NULL, row(1, CELL_INFINITY, cell_of_state(CELL_NULL))));
    assert_contains(only_value(), "\"after\":{\"id\":1,\"price\":null,\"note\":\"none\"}");
    assert_int_equal(warnings, 1);
}

static void each_record_has_the_clocks_of_its_own_moment(void **state)
{
    begin("format=json");
    for (int64_t micros = 1; micros < INT64_MAX / 100000; micros *= 10) {
        encoder_set_moment(&encoder, &(Moment){.source_micros = micros, .now_nanos = micros + 1});
        for (int id = 0; id < 2; id++) {
            out.length = MESSAGE_HEADER_SIZE;
            assert_true(put(OPERATION_CREATE, NULL, row(id, CELL_NULL, cell_of_text(""))));
            assert_contains(only_value(), arena_format(&test_arena, "\"ts_us\":%ld,\"ts_ns\":%ld}",
                                                       micros, micros * 1000));
            assert_contains(only_value(), arena_format(&test_arena, "\"ts_ns\":%ld}", micros + 1));
        }
    }
}

static void a_new_plan_reuses_a_route_number(void **state)
{
    begin("");
    assert_true(put(OPERATION_TRUNCATE, NULL, NULL));
    encoder_forget_plan(&encoder, plan);
    plan = plan_new(&test_arena, &encoder.planner, &TABLE, &error);
    assert_true(put(OPERATION_TRUNCATE, NULL, NULL));
    Frame frames[8] = {0};
    assert_int_equal(take(FRAME_ROUTE, frames), 2);
    assert_int_equal(frames[1].route.number, 0);
}

static void any_damage_to_a_message_shows_and_is_safe_to_parse(void **state)
{
    begin("extended.headers.enabled=true");
    frame_put_greeting(&out, &encoder.planner.options->shaping);
    assert_true(put(OPERATION_DELETE, row(1, CELL_VALUE, cell_of_text("x")), NULL));
    frame_put_text(&out, FRAME_COMMIT, bytes_of_text("0/1"));
    message_end(&out);
    assert_true(message_is_whole(buffer_contents(&out)));
    for (size_t at = 0; at < out.length; at++) {
        /* An exact allocation, so that a read past the end trips the sanitizer. */
        size_t length = at + 1 + next_random() % (out.length - at);
        char *copy = memcpy(HEAP.resize(NULL, NULL, length), out.data, length);
        copy[at] = (char)(copy[at] ^ (char)(1 + next_random() % 255));
        assert_false(message_is_whole((Bytes){copy, length}));
        Frame frame;
        for (Bytes rest = {copy + at, length - at}; frame_take(&rest, &frame);)
            assert_in_range(rest.length, 0, length);
        HEAP.release(NULL, copy);
    }
}

static void a_transaction_counts_the_events_that_were_sent(void **state)
{
    begin("format=json\nprovide.transaction.metadata=true\nerrors.tolerance=all\n"
          "errors.deadletterqueue.topic.name=dead\ncolumn.mask.hash.MD5.with.salt.s=.*note");
    Notices notices = {.encoder = &encoder, .database = "shop"};
    Change change = {.transaction = bytes_of_text("t1")};
    notices_put_begin(&notices, change.transaction, &out);
    for (int id = 0; id < 2; id++) {
        change.after = row(id, id ? CELL_VALUE : CELL_NAN, cell_of_text("x"));
        assert_true(encoder_put_change(&encoder, plan, &change, &out, &error));
    }
    assert_true(notices_put_message(&notices, "p", bytes_of_text("m"), change, &out));
    notices_put_end(&notices, change.transaction, &out);

    Frame frames[8] = {0};
    const char *values[5];
    assert_int_equal(take(FRAME_RECORD, frames), COUNT_OF(values));
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] =
            arena_copy(&test_arena, frames[i].record.value.data, frames[i].record.value.length);
    assert_contains(values[1], "\"price\":\"NAN\"");
    assert_contains(values[2], "{\"id\":\"t1\",\"total_order\":1,\"data_collection_order\":1}");
    assert_contains(values[3], "{\"id\":\"t1\",\"total_order\":2,\"data_collection_order\":1}");
    assert_contains(values[4], "\"END\",\"id\":\"t1\",\"event_count\":2");
}

#define TEST(function) cmocka_unit_test_teardown(function, end)
RUN_TESTS(TEST(avro_puts_the_default_branch_first),
          TEST(a_change_of_key_is_three_records_on_one_route),
          TEST(a_whole_old_row_supplies_unchanged_values),
          TEST(a_failure_takes_back_the_whole_change), TEST(debeziums_defaults_warn_and_replace),
          TEST(each_record_has_the_clocks_of_its_own_moment),
          TEST(a_new_plan_reuses_a_route_number),
          TEST(a_transaction_counts_the_events_that_were_sent),
          TEST(any_damage_to_a_message_shows_and_is_safe_to_parse))
