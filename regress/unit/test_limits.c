/* Input past each limit of docs/limits.md is refused by name, in little time and memory. */
#include "support.h"

#include "core/encoder.h"
#include "core/json_tree.h"
#include "core/json_value.h"
#include "mysql_sidecar/payload.h"
#include "mysql_sidecar/value.h"
#include "runtime/avro_reader.h"
#include "runtime/cat.h"
#include "runtime/config.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

enum { MEGABYTE = 1024 * 1024, CPU_SECONDS_MAX = 10 };

static clock_t began;

/* Past the cap the heap ends the program. The sanitizer maps terabytes, so it runs without one. */
static void cap_memory(rlim_t megabytes)
{
#ifndef WITH_ADDRESS_SANITIZER
    assert_int_equal(setrlimit(RLIMIT_DATA, &(struct rlimit){megabytes * MEGABYTE, RLIM_INFINITY}),
                     0);
#endif
}

static int begin(void **state)
{
    cap_memory(160);
    began = clock();
    return 0;
}

static int end(void **state)
{
    arena_free(&test_arena);
    return clock() - began > CPU_SECONDS_MAX * CLOCKS_PER_SEC;
}

/* Each # in the part becomes its number. */
static const char *repeated(const char *start, const char *part, int count, const char *last)
{
    ByteBuffer text = {.allocator = HEAP};
    buffer_put_text(&text, start);
    for (int i = 0; i < count; i++)
        for (const char *at = part; *at; at++)
            if (*at == '#')
                buffer_format(&text, "%d", i);
            else
                buffer_put_byte(&text, *at);
    buffer_put_text(&text, last);
    return buffer_move_to(&text, &test_arena).data;
}

static void assert_options_refused(const char *text, const char *phrase)
{
    Error error;
    try_options(text, SCOPE_PLUGIN, &error);
    assert_contains(error.message, phrase);
    arena_free(&test_arena);
}

static void options_past_their_limits(void **state)
{
    assert_options_refused(repeated("", "a\n", 3 * MEGABYTE, ""), "at most 2000 properties");
    assert_options_refused(repeated("topic.prefix=", "a", MEGABYTE, ""), "1048576 bytes");
    assert_options_refused(repeated("", repeated("", "x", 90, "#=1\n"), 2000, ""), "Unknown");
    static const char *const names[] = {"topic.prefix=", "topic.delimiter=", "topic.replacement=",
                                        "topic.key.field.name=", "unavailable.value.placeholder="};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_options_refused(repeated(names[i], "a", 1025, ""), "at most 1024 bytes");
    assert_options_refused("column.mask.with.1048577.chars=a", "up to 1048576");
}

#define ONE_TRANSFORM(type) "transforms=t\ntransforms.t.type=" type "\ntransforms.t."

static void transforms_past_their_limits(void **state)
{
    assert_options_refused(repeated("transforms=", "t#,", 100000, ""), "at most 32 names");
    assert_options_refused(repeated("predicates=", "p#,", 33, ""), "at most 32 names");
    assert_options_refused(repeated(ONE_TRANSFORM("ValueToKey") "fields=", "a,", 2001, ""),
                           "2000 items");
    assert_options_refused(repeated(ONE_TRANSFORM("ValueToKey") "fields=", "a", 32769, ""),
                           "32768 bytes");
    assert_options_refused(
        repeated(ONE_TRANSFORM("RegexRouter") "regex=a\ntransforms.t.replacement=", "a", 1025, ""),
        "at most 1024 bytes");
}

static Match match(const char *list, const char *name, Error *error)
{
    return patterns_match(
        &options_of(arena_format(&test_arena, "table.include.list=%s", list))->table_include, name,
        HEAP, error);
}

static void patterns_past_their_limits(void **state)
{
    assert_options_refused(repeated("table.include.list=", "(?:ab){5000},", 70000, ""),
                           "limit of 64 MiB");
    assert_options_refused(repeated("table.include.list=", "(", 251, "a"), "too deeply nested");
    Error error;
    assert_int_equal(match("(a|aa)+", repeated("", "a", 60, "b"), &error), MATCH_FAILED);
    assert_contains(error.message, "1000000 steps");
    assert_int_equal(match("(?:(a)|b)*", repeated("", "a", 200000, ""), &error), MATCH_FAILED);
    assert_contains(error.message, "heap limit exceeded");
    assert_contains(error.message, "8192 kB");

    /* Each alone is within its limit. */
    const char *costly_name = repeated("", "a", 23, "b");
    assert_int_equal(match("(a|aa)+,.*", costly_name, &error), MATCH_YES);
    assert_int_equal(match(repeated("", "(a|aa)+,", 50000, ""), costly_name, &error), MATCH_FAILED);
    assert_contains(error.message, "a list 10000000 steps");
}

static void a_long_list_of_ordinary_patterns_is_within_them(void **state)
{
    assert_int_equal(match(repeated("", "public.orders_#_.*x,", 40000, ""),
                           "public.orders_39999_of_the_year_x", &(Error){0}),
                     MATCH_YES);
}

static const char *file_of(Bytes contents)
{
    int file = memfd_create("input", 0);
    assert_true(write_fully(file, contents));
    return arena_format(&test_arena, "/proc/self/fd/%d", file);
}

static void assert_config_refused(const char *text, const char *phrase)
{
    Error error = {0};
    assert_false(
        config_load(&test_arena, file_of(bytes_of_text(text)), NULL, &(Properties){0}, &error));
    assert_contains(error.message, phrase);
}

static void config_files_past_their_limits(void **state)
{
    assert_config_refused(repeated("", " ", MEGABYTE + 1, ""), "larger than 1048576 bytes");
    assert_config_refused(repeated("", "{\"a\":", 100000, ""), "limit of 32 levels");
    assert_config_refused(repeated("{", "\"#\":1,", 50000, "}"), "at most 2000 properties");
    const char *secrets = file_of(bytes_of_text(repeated("short=s\nlong=", "l", 100000, "")));
    assert_config_refused(
        repeated("a=", arena_format(&test_arena, "${file:%s:short}", secrets), 30000, ""),
        "at most 2000 references");
    assert_config_refused(
        repeated("a=", arena_format(&test_arena, "${file:%s:long}", secrets), 2000, ""),
        "fill in 1048576 bytes");
}

static void stay_silent(const char *message)
{
}

/* The table has `width` columns of text, c0 and so on. */
static void assert_row_refused(const char *options, size_t width, Bytes text, const char *phrase)
{
    static const Connector connector = {
        .name = "test",
        .sequence = {"sequence", {.type = SCHEMA_STRING, .optional = true}, SOURCE_FIELD_NULL, 0}};
    Column *columns = ARENA_NEW(&test_arena, Column, width);
    Change change = {.after = ARENA_NEW(&test_arena, Cell, width)};
    for (size_t i = 0; i < width; i++) {
        columns[i] = (Column){.name = arena_format(&test_arena, "c%zu", i), .type = COLUMN_TEXT};
        change.after[i] = cell_of_bytes(text);
    }
    Encoder encoder;
    Error error = {0};
    ByteBuffer out = {.allocator = HEAP};
    encoder_init(&encoder, HEAP, planner_new(options_of(options), &connector, "run"), false,
                 stay_silent);
    encoder_set_moment(&encoder, &(Moment){0});
    Table table = {"shop", "public", "items", columns, .column_count = width};
    TablePlan *plan = plan_new(&test_arena, &encoder.planner, &table, &error);
    assert_false(plan && encoder_put_change(&encoder, plan, &change, &out, &error));
    assert_contains(error.message, phrase);
    buffer_free(&out);
    encoder_free(&encoder);
}

#define UNWRAP "transforms.u.type=ExtractNewRecordState\ntransforms.u."

static void records_past_their_limits(void **state)
{
    Bytes text = bytes_of_text("a");
    assert_row_refused(repeated("transforms=u\n" UNWRAP "add.headers=", "op:h#,", 101, ""), 1, text,
                       "at most 100 headers");
    assert_row_refused(repeated(ONE_TRANSFORM("HoistField$Value") "field=", "a", 1025, ""), 1, text,
                       "names of 1024 bytes");
    assert_row_refused(ONE_TRANSFORM("Flatten$Value") "delimiter=_", 4100, text, "8192 fields");
    assert_row_refused(repeated(ONE_TRANSFORM("HeaderFrom$Value") "operation=copy\n"
                                                                  "transforms.t.fields=",
                                "after,", 50, repeated("\ntransforms.t.headers=", "h#,", 50, "")),
                       1000, text, "2097152 bytes of schemas");
}

/* Written out whole, each would take 8 GB. */
static void a_change_past_its_limit(void **state)
{
    cap_memory(1100);
    size_t size = (size_t)80 * MEGABYTE;
    Bytes text = {memset(arena_take(&test_arena, size), 'a', size), size};
    assert_row_refused("", 100, text, "limit of 512 MiB");
    assert_row_refused(repeated("transforms=u\n" UNWRAP "add.headers=", "after.c0:h#,", 100, ""), 1,
                       text, "limit of 512 MiB");
}

static bool is_expanded(const char *payload)
{
    return json_infer_schema(&test_arena, &test_arena,
                             &(JsonInference){options_of(""), .name = "payload"},
                             bytes_of_text(payload)) != NULL;
}

static void an_outbox_payload_past_its_limits_stays_text(void **state)
{
    assert_true(is_expanded(repeated("", "{\"a\":", 24, repeated("1", "}", 24, ""))));
    assert_false(is_expanded(repeated("", "{\"a\":", 25, repeated("1", "}", 25, ""))));
    assert_false(is_expanded(repeated("", "{\"a\":", MEGABYTE, "")));
    assert_false(is_expanded(repeated("{", "\"a#\":1,", 2000, "\"b\":1}")));
    assert_false(is_expanded(repeated("{\"a\":[", "1,", 5 * MEGABYTE, "1]}")));
}

/* Arrays within one another, in MySQL's binary JSON. */
static Cell nested_json(size_t depth)
{
    enum { SMALL_ARRAY = 2, LEVEL_SIZE = 7, EMPTY_SIZE = 4 };
    size_t size = 1 + depth * LEVEL_SIZE + EMPTY_SIZE;
    char *document = ARENA_NEW(&test_arena, char, size);
    *document = SMALL_ARRAY;
    for (char *at = document + 1; at < document + size; at += LEVEL_SIZE) {
        store_little_endian(at + 2, (uint64_t)(document + size - at), 2);
        if (at + LEVEL_SIZE > document + size)
            break;
        at[0] = 1;
        at[4] = SMALL_ARRAY;
        at[5] = LEVEL_SIZE;
    }
    Cell cell;
    value_read_edited((Bytes){document, size}, (Bytes){"", 0}, &cell, &test_arena);
    return cell;
}

static void binary_json_past_its_limit(void **state)
{
    assert_int_equal(nested_json(150).state, CELL_VALUE);
    assert_contains(nested_json(151).reason, "limit of 150 levels");
    assert_contains(nested_json(9000).reason, "limit of 150 levels");

    /* A large array, each of whose items is the array itself. */
    enum { LARGE_ARRAY = 3, COUNT = 100000, SIZE = 1 + 8 + 5 * COUNT };
    char *document = ARENA_NEW(&test_arena, char, SIZE);
    *document = LARGE_ARRAY;
    store_little_endian(document + 1, COUNT, 4);
    store_little_endian(document + 5, SIZE - 1, 4);
    for (size_t at = 9; at < SIZE; at += 5)
        document[at] = LARGE_ARRAY;
    Cell cell;
    value_read_edited((Bytes){document, SIZE}, (Bytes){"", 0}, &cell, &test_arena);
    assert_contains(cell.reason, "malformed");
}

static void an_event_past_its_limit(void **state)
{
    enum { FIELDS_SIZE = 4, SIZE_AT = 9 };
    char header[EVENT_HEADER_SIZE] = {0};
    store_little_endian(header + SIZE_AT, (uint64_t)EVENT_SIZE_MAX + 1, 4);
    char body[100] = {2, 1};
    size_t size =
        ZSTD_compress(body + FIELDS_SIZE, sizeof body - FIELDS_SIZE, header, sizeof header, 1);
    PayloadReader reader = {.buffer.allocator = HEAP};
    Error error;
    assert_false(
        payload_unpack(&reader, &(Event){.body = {body, FIELDS_SIZE + size}}, NULL, NULL, &error));
    assert_contains(error.message, "limit of 1073741824 bytes");
    payload_reader_free(&reader);
}

static void assert_datum_refused(const char *schema, int64_t claim)
{
    ByteBuffer datum = {.allocator = HEAP};
    avro_put_long(&datum, claim);
    avro_put_long(&datum, 0);
    Error error;
    AvroReader *reader = avro_reader_new(bytes_of_text(schema), &error);
    assert_false(
        avro_reader_decode(reader, buffer_contents(&datum), &test_arena, &(Cell){0}, &error));
    assert_string_equal(error.message, "A record does not fit its schema.");
    avro_reader_delete(reader);
    buffer_free(&datum);
}

static void frames_past_their_limits(void **state)
{
    char header[MESSAGE_HEADER_SIZE] = MESSAGE_MARKER;
    store_little_endian(header + MESSAGE_MARKER_SIZE, MESSAGE_SIZE_MAX, 4);
    const char *path = file_of((Bytes){header, sizeof header});
    Error error;
    assert_false(cat_files(&path, 1, false, &error));
    assert_contains(error.message, "limit of 513 MiB");

    const char *deep =
        repeated("", "{\"type\":\"array\",\"items\":", 33, repeated("\"int\"", "}", 33, ""));
    assert_null(avro_reader_new(bytes_of_text(deep), &error));
    assert_contains(error.message, "32 levels");
    /* Each record holds the one within it twice. */
    const char *doubled = "{\"type\":\"record\",\"name\":\"r0\",\"fields\":[]}";
    for (int i = 1; i <= 16; i++)
        doubled = arena_format(&test_arena,
                               "{\"type\":\"record\",\"name\":\"r%d\",\"fields\":[{\"type\":%s},"
                               "{\"type\":\"r%d\"}]}",
                               i, doubled, i - 1);
    assert_null(avro_reader_new(bytes_of_text(doubled), &error));
    assert_contains(error.message, "100000 types");

    assert_datum_refused("\"string\"", -49);
    assert_datum_refused("\"string\"", INT32_MAX);
    assert_datum_refused("{\"type\":\"array\",\"items\":{\"type\":\"record\",\"fields\":[]}}",
                         INT64_MAX);
}

#define CAPPED(test) cmocka_unit_test_setup_teardown(test, begin, end)

RUN_TESTS(CAPPED(options_past_their_limits), CAPPED(transforms_past_their_limits),
          CAPPED(patterns_past_their_limits),
          CAPPED(a_long_list_of_ordinary_patterns_is_within_them),
          CAPPED(config_files_past_their_limits), CAPPED(records_past_their_limits),
          CAPPED(an_outbox_payload_past_its_limits_stays_text), CAPPED(binary_json_past_its_limit),
          CAPPED(an_event_past_its_limit), CAPPED(frames_past_their_limits),
          CAPPED(a_change_past_its_limit))
