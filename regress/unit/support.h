/* What the unit tests share. */
#pragma once

#include "core/options.h"
#include "runtime/system.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Freed after each group, so that the sanitizers see what leaks beside it. */
extern Arena test_arena;
int open_test_arena(void **state);
int free_test_arena(void **state);

#define RUN_TESTS(...) \
    int main(void) \
    { \
        const struct CMUnitTest tests[] = {__VA_ARGS__}; \
        return cmocka_run_group_tests(tests, open_test_arena, free_test_arena); \
    }

/* The same sequence in every run. */
uint64_t next_random(void);

/* From text in .properties syntax. The first fails the test on a mistake. */
Options *options_of(const char *text);
Options *try_options(const char *text, OptionScope scope, Error *error);

#define assert_bytes_equal(bytes, expected) \
    assert_string_equal(arena_copy(&test_arena, (bytes).data, (bytes).length), expected)
#define assert_contains(text, part) \
    do { \
        if (!strstr(text, part)) \
            fail_msg("\"%s\" lacks \"%s\"", text, part); \
    } while (0)
