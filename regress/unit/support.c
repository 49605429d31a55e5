#include "support.h"

Arena test_arena;

int open_test_arena(void **state)
{
    test_arena.allocator = HEAP;
    return 0;
}

int free_test_arena(void **state)
{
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
