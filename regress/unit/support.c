#include "support.h"

#include <stdlib.h>

static void *resize(void *context, void *block, size_t size)
{
    (void)context;
    void *resized = realloc(block, size);
    if (!resized)
        abort();
    return resized;
}

static void release(void *context, void *block)
{
    (void)context;
    free(block);
}

const Allocator TEST_ALLOCATOR = {resize, release, NULL};
Arena test_arena = {.allocator = {resize, release, NULL}};

int free_test_arena(void **state)
{
    (void)state;
    arena_free(&test_arena);
    return 0;
}

uint64_t next_random(void)
{
    static uint64_t state = 0x526f7763617374;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

Options *try_options(const char *text, OptionScope scope, Error *error)
{
    Properties properties = {0};
    Options *options = ARENA_NEW(&test_arena, Options, 1);
    *error = (Error){0};
    properties_parse(&test_arena, bytes_of_text(text), "test", 0, &properties, error);
    options_parse(&test_arena, &properties, scope, options, error);
    return options;
}

Options *options_of(const char *text)
{
    Error error;
    Options *options = try_options(text, SCOPE_PLUGIN, &error);
    assert_string_equal(error.message, "");
    return options;
}
