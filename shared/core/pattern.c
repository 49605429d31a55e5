#include "core/pattern.h"

#include "core/properties.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_STEPS_MAX = 1000000, MATCH_KILOBYTES_MAX = 8192 };

typedef struct Pattern {
    const char *text;
    pcre2_code *code;
} Pattern;

static void *take_from_arena(PCRE2_SIZE size, void *arena)
{
    return arena_take(arena, size);
}

static void leave_in_arena(void *block, void *arena)
{
    (void)block;
    (void)arena;
}

static pcre2_general_context *context_of(Arena *arena)
{
    return pcre2_general_context_create(take_from_arena, leave_in_arena, arena);
}

void patterns_compile(Arena *arena, const char *property, const char *list, bool ignore_case,
                      PatternList *patterns, Error *error)
{
    size_t count;
    const char **texts = text_split_list(arena, list, &count);
    *patterns = (PatternList){property, ARENA_NEW(arena, Pattern, count), 0};
    pcre2_compile_context *context = pcre2_compile_context_create(context_of(arena));
    uint32_t flags = PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_NEVER_BACKSLASH_C |
                     (ignore_case ? PCRE2_CASELESS : 0);
    for (size_t i = 0; i < count; i++) {
        int status;
        PCRE2_SIZE offset;
        pcre2_code *code = pcre2_compile((PCRE2_SPTR)texts[i], PCRE2_ZERO_TERMINATED, flags,
                                         &status, &offset, context);
        if (code) {
            patterns->patterns[patterns->count++] = (Pattern){texts[i], code};
            continue;
        }
        PCRE2_UCHAR reason[256];
        pcre2_get_error_message(status, reason, sizeof reason);
        error_add(error, ERROR_CONFIG,
                  "%s: \"%s\" is not a regular expression: %s. Any text is .* and a dot is \\.",
                  property, texts[i], (const char *)reason);
    }
}

Match patterns_match(const PatternList *patterns, const char *name, Allocator allocator,
                     Error *error)
{
    if (patterns->count == 0)
        return MATCH_NO;
    Arena scratch = {.allocator = allocator};
    pcre2_general_context *general = context_of(&scratch);
    pcre2_match_data *data = pcre2_match_data_create(1, general);
    pcre2_match_context *limits = pcre2_match_context_create(general);
    pcre2_set_match_limit(limits, MATCH_STEPS_MAX);
    pcre2_set_heap_limit(limits, MATCH_KILOBYTES_MAX);

    Match match = MATCH_NO;
    for (size_t i = 0; i < patterns->count && match == MATCH_NO; i++) {
        const Pattern *pattern = &patterns->patterns[i];
        int status =
            pcre2_match(pattern->code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, data, limits);
        if (status >= 0) {
            match = MATCH_YES;
        } else if (status != PCRE2_ERROR_NOMATCH) {
            PCRE2_UCHAR reason[256];
            pcre2_get_error_message(status, reason, sizeof reason);
            error_set(error, ERROR_CONFIG,
                      "%s: matching \"%s\" against \"%s\" failed: %s. Simplify the pattern.",
                      patterns->property, pattern->text, name, (const char *)reason);
            match = MATCH_FAILED;
        }
    }
    arena_free(&scratch);
    return match;
}

Match patterns_admit(const PatternList *include, const PatternList *exclude, const char *name,
                     Allocator allocator, Error *error)
{
    Match included = include->count ? patterns_match(include, name, allocator, error) : MATCH_YES;
    if (included != MATCH_YES)
        return included;
    Match excluded = patterns_match(exclude, name, allocator, error);
    return excluded == MATCH_FAILED ? MATCH_FAILED : excluded == MATCH_YES ? MATCH_NO : MATCH_YES;
}
