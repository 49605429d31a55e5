/* The judges are zlib and libc, whose printf and strtod are exact. */
#include "support.h"

#include "core/checksum.h"
#include "core/decimal.h"
#include "core/digits.h"
#include "core/floating.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

static void integers_print_as_printf_does(void **state)
{
    for (int i = 0; i < 20000; i++) {
        uint64_t edge = POWERS_OF_TEN[i % 20] - (uint64_t)(i / 20 % 2);
        int64_t value = (int64_t)(i < 40    ? edge
                                  : i == 40 ? UINT64_C(1) << 63
                                            : next_random() >> i % 64);
        char ours[INTEGER_TEXT_MAX + 1];
        char theirs[INTEGER_TEXT_MAX + 1];
        *digits_of_signed(ours, value) = '\0';
        snprintf(theirs, sizeof theirs, "%" PRId64, value);
        assert_string_equal(ours, theirs);
        *digits_of_unsigned(ours, (uint64_t)value) = '\0';
        snprintf(theirs, sizeof theirs, "%" PRIu64, (uint64_t)value);
        assert_string_equal(ours, theirs);
    }
}

static const char *text_of(double value, bool single)
{
    char *text = ARENA_NEW(&test_arena, char, FLOATING_TEXT_MAX);
    if (single)
        floating_text_of_float(text, (float)value);
    else
        floating_text_of_double(text, value);
    return text;
}

static void floats_take_the_form_of_java(void **state)
{
    static const struct {
        double value;
        bool single;
        const char *text;
    } samples[] = {
        {0.0, false, "0.0"},
        {-0.0, false, "-0.0"},
        {100, false, "100.0"},
        {0.001, false, "0.001"},
        {0.0009, false, "9.0E-4"},
        {9999999, false, "9999999.0"},
        {1e7, false, "1.0E7"},
        {1e23, false, "1.0E23"},
        {DBL_MAX, false, "1.7976931348623157E308"},
        {DBL_TRUE_MIN, false, "4.9E-324"},
        {-12.5, false, "-12.5"},
        {NAN, false, "NaN"},
        {-INFINITY, true, "-Infinity"},
        {0.1F, true, "0.1"},
        {FLT_MAX, true, "3.4028235E38"},
        {FLT_TRUE_MIN, true, "1.4E-45"},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        assert_string_equal(text_of(samples[i].value, samples[i].single), samples[i].text);
}

static bool reads_back(const char *text, double value, bool single)
{
    return single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value;
}

static int significant_digits(const char *text)
{
    const char *first = text + strspn(text, "-0.");
    const char *end = first + strcspn(first, "E");
    while (end[-1] == '0' || end[-1] == '.')
        end--;
    return (int)(end - first) - (memchr(first, '.', (size_t)(end - first)) != NULL);
}

static void check_shortest(double value, bool single)
{
    if (!isfinite(value) || value == 0)
        return;
    const char *ours = text_of(value, single);
    assert_true(reads_back(ours, value, single));
    int digits = significant_digits(ours);
    char rounded[64];
    snprintf(rounded, sizeof rounded, "%.*e", digits > 2 ? digits - 2 : 0, value);
    assert_true(digits <= 2 || !reads_back(rounded, value, single));
    snprintf(rounded, sizeof rounded, "%.*e", digits - 1, value);
    assert_true(digits < 2 || !reads_back(rounded, value, single) ||
                strtold(rounded, NULL) == strtold(ours, NULL));
}

static void floats_are_shortest_and_nearest(void **state)
{
    for (int i = 0; i < 30000; i++) {
        uint64_t bits = next_random();
        /* Powers of two have a narrower gap below them. */
        if (i % 8 == 0)
            bits &= 0xfff00000ff800000;
        double wide;
        float narrow;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, &bits, sizeof narrow);
        check_shortest(wide, false);
        check_shortest(narrow, true);
        check_shortest((double)(bits >> i % 64) / (double)POWERS_OF_TEN[i % 19], false);
        check_shortest(DBL_TRUE_MIN * i, false);
    }
}

static Decimal decimal(const char *digits, int32_t scale)
{
    return decimal_from_digits(bytes_of_text(digits + (*digits == '-')), scale, *digits == '-');
}

static void unscaled_bytes_are_the_shortest_twos_complement(void **state)
{
    static const char *const samples[][2] = {
        {"0", "00"},
        {"127", "7f"},
        {"128", "0080"},
        {"-128", "80"},
        {"-129", "ff7f"},
        {"-1", "ff"},
        {"314", "013a"},
        {"18446744073709551616", "010000000000000000"},
        {"-18446744073709551616", "ff0000000000000000"},
        {"-9223372036854775808", "8000000000000000"},
        {"18446744073709551615", "00ffffffffffffffff"},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        char hex[64];
        *digits_hex(hex, decimal_to_unscaled(&test_arena, decimal(samples[i][0], 0))) = '\0';
        assert_string_equal(hex, samples[i][1]);
    }
}

static void decimals_survive_unscaled_bytes_and_agree_with_strtod(void **state)
{
    for (int i = 0; i < 3000; i++) {
        char digits[202] = "-";
        int count = 1 + (int)(next_random() % (i % 2 ? 200 : 20));
        for (int at = 1; at <= count; at++)
            digits[at] = (char)(i % 5 == 0 && at > 2 ? '0' : '0' + next_random() % 10);
        Decimal original = decimal(digits + i % 3 / 2, i % 25);
        Decimal back = decimal_from_unscaled(
            &test_arena, decimal_to_unscaled(&test_arena, original), original.scale);
        assert_string_equal(decimal_plain_text(&test_arena, back).data,
                            decimal_plain_text(&test_arena, original).data);
        double expected =
            strtod(arena_format(&test_arena, "%se-%d", digits + i % 3 / 2, i % 25), NULL);
        assert_true(decimal_to_double(&test_arena, original) == expected);
    }
}

static void rescaling_rounds_half_up_and_says_so(void **state)
{
    static const struct {
        const char *digits;
        int32_t from, to;
        const char *text;
        bool exact;
    } samples[] = {
        {"314", 2, 4, "3.1400", true},  {"3140", 3, 2, "3.14", true},
        {"9995", 3, 2, "10.00", false}, {"-5", 3, 2, "-0.01", false},
        {"-4", 3, 2, "0.00", false},    {"5", 4, 2, "0.00", false},
        {"0", 3, 0, "0", true},         {"1200", 0, -2, "1200", true},
    };
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        bool exact;
        Decimal result = decimal_rescale(&test_arena, decimal(samples[i].digits, samples[i].from),
                                         samples[i].to, &exact);
        assert_string_equal(decimal_plain_text(&test_arena, result).data, samples[i].text);
        assert_int_equal(exact, samples[i].exact);
    }
}

static void decimals_print_as_big_decimal_does(void **state)
{
    assert_string_equal(decimal_java_text(&test_arena, decimal("1250", 2)).data, "12.50");
    assert_string_equal(decimal_java_text(&test_arena, decimal("1", 6)).data, "0.000001");
    assert_string_equal(decimal_java_text(&test_arena, decimal("-12", 8)).data, "-1.2E-7");
    assert_string_equal(decimal_java_text(&test_arena, decimal("0", 10)).data, "0E-10");
    assert_int_equal(decimal_trim(&test_arena, decimal("125000", 4)).scale, 1);
    assert_int_equal(decimal_trim(&test_arena, decimal("1000", 1)).scale, 0);
}

static void checksums_agree_with_zlib(void **state)
{
    char data[1000];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (char)next_random();
    for (size_t start = 0; start <= sizeof data; start++)
        assert_int_equal(checksum_of((Bytes){data + start, sizeof data - start}),
                         crc32_z(0, (const Bytef *)data + start, sizeof data - start));
}

RUN_TESTS(cmocka_unit_test(checksums_agree_with_zlib),
          cmocka_unit_test(integers_print_as_printf_does),
          cmocka_unit_test(floats_take_the_form_of_java),
          cmocka_unit_test(floats_are_shortest_and_nearest),
          cmocka_unit_test(unscaled_bytes_are_the_shortest_twos_complement),
          cmocka_unit_test(decimals_survive_unscaled_bytes_and_agree_with_strtod),
          cmocka_unit_test(rescaling_rounds_half_up_and_says_so),
          cmocka_unit_test(decimals_print_as_big_decimal_does))
