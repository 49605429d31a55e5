#include "support.h"

#include "core/calendar.h"
#include "core/digits.h"
#include "core/json_writer.h"
#include "core/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void instants_agree_with_gmtime(void **state)
{
    for (int i = 0; i < 50000; i++) {
        time_t seconds = (time_t)next_random() >> (i % 2 ? 20 : 27);
        struct tm parts;
        gmtime_r(&seconds, &parts);
        int year = parts.tm_year + 1900;
        char ours[CALENDAR_TEXT_MAX];
        char theirs[CALENDAR_TEXT_MAX];
        *calendar_instant_text(ours, (Instant){seconds, 0}, 'T', FRACTION_TRIMMED) = '\0';
        snprintf(theirs, sizeof theirs, "%s%04d-%02d-%02dT%02d:%02d:%02d",
                 year < 0      ? "-"
                 : year > 9999 ? "+"
                               : "",
                 abs(year), parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min,
                 parts.tm_sec);
        assert_string_equal(ours, theirs);
        int64_t days = floor_divide(seconds, SECONDS_PER_DAY);
        assert_int_equal(calendar_days(calendar_date(days)), days);
    }
}

static void fractions_and_signs_of_times(void **state)
{
    char text[CALENDAR_TEXT_MAX];
    *calendar_time_text(text, 1120000, FRACTION_TRIMMED) = '\0';
    assert_string_equal(text, "00:00:01.12");
    *calendar_time_text(text, 1120000, 4) = '\0';
    assert_string_equal(text, "00:00:01.1200");
    *calendar_time_text(text, INT64_MIN, FRACTION_TRIMMED) = '\0';
    assert_string_equal(text, "-2562047788:00:54.775808");
    *calendar_period_text(text, (Period){14, -3, -3723500000}) = '\0';
    assert_string_equal(text, "P1Y2M-3DT-1H-2M-3.5S");
    *calendar_period_text(text, (Period){INT32_MIN, INT32_MIN, INT64_MIN}) = '\0';
    assert_string_equal(text, "P-178956970Y-8M-2147483648DT-2562047788H0M-54.775808S");
}

static void base64_pads_each_length(void **state)
{
    static const char *const expected[] = {"", "+w==", "+/8=", "+/8A", "+/8AQQ=="};
    char text[16];
    for (size_t length = 0; length < COUNT_OF(expected); length++) {
        *digits_base64(text, (Bytes){"\xfb\xff\0A", length}, false) = '\0';
        assert_string_equal(text, expected[length]);
    }
    *digits_base64(text, (Bytes){"\xfb\xff", 2}, true) = '\0';
    assert_string_equal(text, "-_8=");
}

static void malformed_utf8_is_found(void **state)
{
    static const char *const malformed[] = {
        "\x80",     "\xc0\xaf",        "\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
        "\xe2\x82", "\xf8\x88\x80\x80"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_int_equal(utf8_valid_prefix(bytes_of_text(
                             arena_format(&test_arena, "nine byteé%s", malformed[i]))),
                         11);
    ByteBuffer all = {.allocator = HEAP};
    for (uint32_t code_point = 0; code_point <= 0x10ffff; code_point++)
        if (code_point < 0xd800 || code_point > 0xdfff)
            utf8_put(&all, code_point);
    assert_true(utf8_is_valid(buffer_contents(&all)));
    buffer_free(&all);
}

static void json_escapes_are_the_same_at_every_offset(void **state)
{
    static const char *const samples[][2] = {
        {"\"", "\\\""},      {"\\", "\\\\"},           {"\n", "\\n"},           {"\x0b", "\\u000B"},
        {"\x1f", "\\u001F"}, {"\x7f/ é€", "\x7f/ é€"}, {"🚢", "\\uD83D\\uDEA2"},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        for (int before = 0; before < 40; before++) {
            ByteBuffer out = {.allocator = HEAP};
            json_put_text(&out, arena_format(&test_arena, "%*s%s%*s", before, "", samples[i][0],
                                             39 - before, ""));
            assert_string_equal(buffer_text(&out),
                                arena_format(&test_arena, "\"%*s%s%*s\"", before, "", samples[i][1],
                                             39 - before, ""));
            buffer_free(&out);
        }
    }
}

static void json_grows_for_text_that_is_all_escapes(void **state)
{
    enum { LENGTH = 100000 };
    ByteBuffer out = {.allocator = HEAP};
    json_put_string(&out, (Bytes){ARENA_NEW(&test_arena, char, LENGTH), LENGTH});
    assert_int_equal(out.length, LENGTH * 6 + 2);
    buffer_free(&out);
}

RUN_TESTS(cmocka_unit_test(instants_agree_with_gmtime),
          cmocka_unit_test(fractions_and_signs_of_times), cmocka_unit_test(base64_pads_each_length),
          cmocka_unit_test(malformed_utf8_is_found),
          cmocka_unit_test(json_escapes_are_the_same_at_every_offset),
          cmocka_unit_test(json_grows_for_text_that_is_all_escapes))
