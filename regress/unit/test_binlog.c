/* What no server at hand will send: offsets that wrap or are zero, fields in another order, damage.
 */
#include "support.h"

#include "core/digits.h"
#include "mysql_sidecar/event_bodies.h"
#include "mysql_sidecar/json_diff.h"
#include "mysql_sidecar/payload.h"
#include "mysql_sidecar/table_map.h"

#include <zstd.h>

static Bytes from_hex(const char *hex)
{
    Bytes bytes;
    assert_true(bytes_from_hex(&test_arena, hex, &bytes));
    return bytes;
}

static Bytes event_of(EventType type, size_t size, uint64_t stated_end)
{
    char *event = ARENA_NEW(&test_arena, char, size);
    event[4] = (char)type;
    store_little_endian(event + 9, size, 4);
    store_little_endian(event + 13, stated_end, 4);
    return (Bytes){event, size};
}

static uint64_t offset_of(LogReader *reader, Bytes packet)
{
    Event event;
    Error error;
    assert_true(log_reader_take(reader, packet, &event, &error));
    return event.offset;
}

static void offsets_go_on_past_four_gigabytes(void **state)
{
    uint64_t start = UINT32_MAX - 50;
    LogReader reader = {.next.offset = start};
    assert_int_equal(offset_of(&reader, event_of(EVENT_WRITE_ROWS, 100, start + 100)), start);
    assert_int_equal(offset_of(&reader, event_of(EVENT_XID, 30, start + 130)), start + 100);
    assert_int_equal(reader.next.offset, start + 130);
}

static void offsets_are_counted_where_the_header_has_zero(void **state)
{
    LogReader reader = {.next.offset = 4};
    assert_int_equal(offset_of(&reader, event_of(EVENT_MARIADB_GTID, 40, 1040)), 1000);
    assert_int_equal(offset_of(&reader, event_of(EVENT_TABLE_MAP, 60, 0)), 1040);
    assert_int_equal(offset_of(&reader, event_of(EVENT_HEARTBEAT, 25, 0)), 0);
    assert_int_equal(offset_of(&reader, event_of(EVENT_WRITE_ROWS_V1, 100, 0)), 1100);
    assert_int_equal(offset_of(&reader, event_of(EVENT_XID, 30, 1230)), 1200);
}

static void a_wrong_checksum_is_refused(void **state)
{
    Event event;
    Error error;
    assert_false(log_reader_take(&(LogReader){.has_checksums = true}, event_of(EVENT_XID, 31, 0),
                                 &event, &error));
    assert_contains(error.message, "checksum");
}

/* INT UNSIGNED a, VARCHAR b in latin1, ENUM('x') c, with the key (b, a). */
#define COLUMNS "03030ffe041400f70104"
#define NAMES "0406016101620163"
#define OTHER_FIELDS \
    "010180" \
    "020108" \
    "0603010178" \
    "0a012d"
#define KEY "08020100"
#define UNKNOWN_FIELD "6303ffffff"

static void optional_fields_come_in_any_order(void **state)
{
    static const char *const definitions[] = {
        COLUMNS OTHER_FIELDS NAMES KEY, COLUMNS KEY UNKNOWN_FIELD NAMES OTHER_FIELDS UNKNOWN_FIELD};
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        TableMap map;
        assert_null(table_map_parse(&test_arena, from_hex(definitions[i]), false, &map));
        assert_true(map.columns[0].is_unsigned && !map.columns[0].nullable &&
                    map.columns[2].nullable);
        assert_string_equal(map.columns[1].name, "b");
        assert_int_equal(map.columns[1].collation, 8);
        assert_bytes_equal(map.columns[2].labels[0], "x");
        assert_true(map.key_count == 2 && map.key[0] == 1);
    }
}

static void an_unknown_column_type_is_named(void **state)
{
    TableMap map;
    assert_contains(table_map_parse(&test_arena, from_hex("01c80000"), false, &map), "type 200");
}

/* {"a": [1, "xy"], "bb": 2.5} */
#define DOCUMENT \
    "00" \
    "02002a00" \
    "12000100" \
    "13000200" \
    "021500" \
    "0b2200" \
    "616262" \
    "02000d00" \
    "050100" \
    "0c0a00" \
    "027879" \
    "0000000000000440"
/* Insert true at $.a[1], remove $.bb, insert null at $."". */
#define EDITS \
    "0106242e615b315d020401" \
    "0204242e6262" \
    "0104242e2222020400"

static const char *edited(Bytes document, Bytes edits)
{
    JsonNode root = json_node_of(document);
    Bytes text;
    return json_diff_apply(&root, edits, &test_arena) &&
                   json_node_print(&root, document.length + edits.length, &text, &test_arena)
               ? text.data
               : NULL;
}

static void json_is_printed_and_edited(void **state)
{
    assert_string_equal(edited(from_hex(DOCUMENT), from_hex("")), "{\"a\":[1,\"xy\"],\"bb\":2.5}");
    assert_string_equal(edited(from_hex(DOCUMENT), from_hex(EDITS)),
                        "{\"\":null,\"a\":[1,true,\"xy\"]}");
    assert_null(edited(from_hex(DOCUMENT), from_hex("0203242e7a")));
}

static void json_that_holds_itself_is_refused(void **state)
{
    assert_null(edited(from_hex("02"
                                "02000a00"
                                "020000"
                                "020000"),
                       from_hex("")));
}

static bool count_event(void *count, const Event *event, Error *error)
{
    ++*(int *)count;
    return true;
}

static bool unpack(Bytes body, int *count)
{
    PayloadReader reader = {.buffer.allocator = HEAP};
    Error error;
    bool unpacked = payload_unpack(&reader, &(Event){.body = body}, count_event, count, &error);
    payload_reader_free(&reader);
    return unpacked;
}

static Bytes payload_of(Bytes events)
{
    enum { FIELDS_SIZE = 4, ROOM = 256 };
    char *body = memcpy(arena_take(&test_arena, FIELDS_SIZE + ROOM), "\2\1\0\0", FIELDS_SIZE);
    return (Bytes){
        body, FIELDS_SIZE + ZSTD_compress(body + FIELDS_SIZE, ROOM, events.data, events.length, 1)};
}

static void sizes_past_the_limit_are_refused_at_once(void **state)
{
    int count = 0;
    Bytes event = event_of(EVENT_XID, 30, 0);
    assert_true(unpack(payload_of(event), &count));
    store_little_endian((char *)event.data + 9, (uint64_t)EVENT_SIZE_MAX + 1, 4);
    assert_false(unpack(payload_of(event), &count));
    assert_int_equal(count, 1);
    Bytes plain;
    assert_false(
        mariadb_inflate(from_hex("843fffffff789c030000000001"), false, &test_arena, &plain));
}

/* The copy is exact, so that a read past its end trips the sanitizer. */
static char *damaged(Bytes *bytes)
{
    bytes->length = next_random() % 4 ? bytes->length : 1 + next_random() % bytes->length;
    char *copy = memcpy(HEAP.resize(NULL, NULL, bytes->length), bytes->data, bytes->length);
    for (uint64_t hits = 1 + next_random() % 3; hits > 0; hits--)
        copy[next_random() % bytes->length] = (char)(next_random() >> (next_random() % 2 ? 8 : 60));
    bytes->data = copy;
    return copy;
}

static void damage_is_refused_or_read_within_bounds(void **state)
{
    const Bytes samples[] = {from_hex(COLUMNS OTHER_FIELDS NAMES KEY), from_hex(DOCUMENT),
                             from_hex(EDITS), payload_of(event_of(EVENT_XID, 30, 0))};
    int refused = 0;
    for (int round = 0; round < 20000; round++) {
        size_t which = (size_t)round % COUNT_OF(samples);
        Bytes input = samples[which];
        char *copy = damaged(&input);
        TableMap map;
        int count = 0;
        refused += which == 0 ? table_map_parse(&test_arena, input, round % 8 == 0, &map) != NULL
                   : which == 3
                       ? !unpack(input, &count)
                       : !edited(which == 1 ? input : samples[1], which == 2 ? input : samples[2]);
        static const unsigned types[] = {EVENT_GTID, EVENT_TAGGED_GTID, EVENT_MARIADB_GTID,
                                         EVENT_QUERY_COMPRESSED, EVENT_QUERY};
        Event event = {.type = types[round % 5], .body = input};
        refused += round % 5 < 3 ? !group_start_parse(&event, &(GroupStart){0})
                                 : !query_parse(&event, &test_arena, &(Query){0});
        HEAP.release(NULL, copy);
    }
    assert_true(refused > 10000);
}

static const char *text_of(const GtidSet *set)
{
    ByteBuffer text = {.allocator = HEAP};
    gtid_set_format(set, &text);
    return buffer_move_to(&text, &test_arena).data;
}

#define UUID "00000000-0000-0000-0000-0000000000ab"

static void gtid_sets_agree_with_a_bitmap(void **state)
{
    GtidSet set = {0};
    bool has[200] = {false};
    Gtid gtid = {.uuid[15] = 0xab};
    for (int round = 0; round < 1500; round++) {
        gtid.number = 1 + next_random() % (COUNT_OF(has) - 1);
        assert_int_equal(gtid_is_repeat(&set, &set, &gtid), has[gtid.number]);
        gtid_set_add(&set, &gtid);
        has[gtid.number] = true;
    }
    assert_true(gtid_set_parse(&set, UUID ":1-199:201:nightly:2-3:1,\n" UUID ":200"));
    assert_string_equal(text_of(&set), UUID ":1-201," UUID ":nightly:1-3");
    assert_false(gtid_set_parse(&set, UUID ":5-2"));
    gtid_set_free(&set);
}

static void a_mariadb_domain_repeats_until_its_last_id(void **state)
{
    GtidSet delivered = {.is_mariadb = true};
    GtidSet read = {.is_mariadb = true};
    assert_true(gtid_set_parse(&delivered, "3-1-9,0-2-5") && gtid_set_parse(&read, "0-1-7"));
    Gtid next = {.server = 2, .number = 5};
    assert_true(gtid_is_repeat(&delivered, &read, &next));
    gtid_set_add(&read, &next);
    assert_false(gtid_is_repeat(&delivered, &read, &(Gtid){.server = 1, .number = 4}));
    assert_string_equal(text_of(&delivered), "0-2-5,3-1-9");
    gtid_set_free(&delivered);
    gtid_set_free(&read);
}

RUN_TESTS(cmocka_unit_test(offsets_go_on_past_four_gigabytes),
          cmocka_unit_test(offsets_are_counted_where_the_header_has_zero),
          cmocka_unit_test(a_wrong_checksum_is_refused),
          cmocka_unit_test(optional_fields_come_in_any_order),
          cmocka_unit_test(an_unknown_column_type_is_named),
          cmocka_unit_test(json_is_printed_and_edited),
          cmocka_unit_test(json_that_holds_itself_is_refused),
          cmocka_unit_test(sizes_past_the_limit_are_refused_at_once),
          cmocka_unit_test(damage_is_refused_or_read_within_bounds),
          cmocka_unit_test(gtid_sets_agree_with_a_bitmap),
          cmocka_unit_test(a_mariadb_domain_repeats_until_its_last_id))
