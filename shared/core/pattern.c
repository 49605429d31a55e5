#include "core/pattern.h"

#include "core/properties.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_STEPS_MAX = 1000000, MATCH_KILOBYTES_MAX = 8192 };

/* Each pattern of a list has the first number of steps for a name. They share the second. */
enum { FREE_STEPS = 1000, SHARED_STEPS_MAX = 10000000 };

/* A repeated group is written out, so ten bytes of a pattern can become 64 kB. */
enum { COMPILED_MEGABYTES_MAX = 64 };
#define WHOLE_NAME (PCRE2_ANCHORED | PCRE2_ENDANCHORED)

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

static void add_pattern(Arena *arena, PatternList *patterns, const char *text, uint32_t flags,
                        Error *error)
{
    if (arena_size(arena) > (size_t)COMPILED_MEGABYTES_MAX << 20) {
        error_add(error, ERROR_CONFIG,
                  "%s: the patterns take more than the limit of %d MiB when compiled. Use "
                  "fewer, or smaller counts in {}.",
                  patterns->property, COMPILED_MEGABYTES_MAX);
        return;
    }
    int status;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                                     flags | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &status, &offset,
                                     pcre2_compile_context_create(context_of(arena)));
    if (code) {
        *ARENA_PUSH(arena, patterns->patterns, patterns->count) = (Pattern){text, code};
        return;
    }
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(status, reason, sizeof reason);
    error_add(error, ERROR_CONFIG,
              "%s: \"%s\" is not a regular expression: %s. Any text is .* and a dot is \\.",
              patterns->property, text, (const char *)reason);
}

void patterns_compile(Arena *arena, const char *property, const char *list, bool ignore_case,
                      PatternList *patterns, Error *error)
{
    size_t count;
    const char **texts = text_split_list(arena, list, &count);
    *patterns = (PatternList){.property = property};
    for (size_t i = 0; i < count && !error_is_full(error); i++)
        add_pattern(arena, patterns, texts[i], ignore_case ? PCRE2_CASELESS : 0, error);
}

void pattern_compile(Arena *arena, const char *property, const char *text, PatternList *pattern,
                     Error *error)
{
    *pattern = (PatternList){.property = property};
    add_pattern(arena, pattern, text, 0, error);
}

const char *patterns_text(const PatternList *patterns, size_t index)
{
    return patterns->patterns[index].text;
}

typedef struct Matcher {
    pcre2_match_data *data;
    pcre2_match_context *limits;
    int64_t shared_steps;
} Matcher;

static Matcher matcher_new(Arena *scratch, uint32_t group_count)
{
    pcre2_general_context *general = context_of(scratch);
    Matcher matcher = {pcre2_match_data_create(group_count + 1, general),
                       pcre2_match_context_create(general), SHARED_STEPS_MAX};
    pcre2_set_heap_limit(matcher.limits, MATCH_KILOBYTES_MAX);
    return matcher;
}

/* PCRE2 does not say how many steps it took, so a match that runs out is tried with more. */
static int match_within_limits(Matcher *matcher, const pcre2_code *code, const char *name,
                               uint32_t anchors)
{
    for (uint32_t steps = FREE_STEPS;;) {
        pcre2_set_match_limit(matcher->limits, steps);
        int status = pcre2_match(code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, anchors,
                                 matcher->data, matcher->limits);
        steps *= 10;
        if (status != PCRE2_ERROR_MATCHLIMIT || steps > MATCH_STEPS_MAX ||
            (matcher->shared_steps -= steps) < 0)
            return status;
    }
}

static Match try_pattern(Matcher *matcher, const PatternList *patterns, size_t index,
                         const char *name, uint32_t anchors, Error *error)
{
    const Pattern *pattern = &patterns->patterns[index];
    int status = match_within_limits(matcher, pattern->code, name, anchors);
    if (status >= 0 || status == PCRE2_ERROR_NOMATCH)
        return status >= 0 ? MATCH_YES : MATCH_NO;
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(status, reason, sizeof reason);
    error_set(
        error, ERROR_CONFIG,
        "%s: matching \"%.1000s\" against \"%.1000s\" failed: %s. A pattern may take %d steps "
        "and %d kB for a name, and a list %d steps. Simplify the pattern.",
        patterns->property, pattern->text, name, (const char *)reason, MATCH_STEPS_MAX,
        MATCH_KILOBYTES_MAX, SHARED_STEPS_MAX);
    return MATCH_FAILED;
}

Match patterns_match(const PatternList *patterns, const char *name, Allocator allocator,
                     Error *error)
{
    if (patterns->count == 0)
        return MATCH_NO;
    Arena scratch = {.allocator = allocator};
    Matcher matcher = matcher_new(&scratch, 0);
    Match match = MATCH_NO;
    for (size_t i = 0; i < patterns->count && match == MATCH_NO; i++)
        match = try_pattern(&matcher, patterns, i, name, WHOLE_NAME, error);
    arena_free(&scratch);
    return match;
}

/* A pattern that fails is reported where it is used. */
void patterns_mark(const PatternList *patterns, const char *name, Allocator allocator, bool *marks)
{
    if (!memchr(marks, false, patterns->count))
        return;
    Error unused;
    Arena scratch = {.allocator = allocator};
    Matcher matcher = matcher_new(&scratch, 0);
    for (size_t i = 0; i < patterns->count; i++)
        marks[i] =
            marks[i] || try_pattern(&matcher, patterns, i, name, WHOLE_NAME, &unused) != MATCH_NO;
    arena_free(&scratch);
}

static uint32_t group_count(const PatternList *pattern)
{
    uint32_t count;
    pcre2_pattern_info(pattern->patterns->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
}

/* Reads what follows a $: a {name}, or as many digits as still number a group. -1 if it is none. */
static int take_group(Arena *arena, const PatternList *pattern, const char **at)
{
    const char *close = strchr(*at, '}');
    if (**at == '{' && close) {
        const char *name = arena_copy(arena, *at + 1, (size_t)(close - *at - 1));
        *at = close + 1;
        return pcre2_substring_number_from_name(pattern->patterns->code, (PCRE2_SPTR)name);
    }
    int group = -1;
    for (; **at >= '0' && **at <= '9'; ++*at) {
        int longer = (group < 0 ? 0 : group * 10) + **at - '0';
        if (longer > (int)group_count(pattern))
            break;
        group = longer;
    }
    return group;
}

void pattern_check_replacement(Arena *arena, const PatternList *pattern, const char *replacement,
                               Error *error)
{
    for (const char *at = replacement; pattern->count > 0 && *at;) {
        char next = *at++;
        if (next == '\\' ? !*at++ : next == '$' && take_group(arena, pattern, &at) < 0) {
            error_add(error, ERROR_CONFIG,
                      "%s: its replacement \"%s\" names a group that it lacks. A group is $1 or "
                      "${name}, and a dollar sign is \\$.",
                      pattern->property, replacement);
            return;
        }
    }
}

const char *pattern_replace(Arena *arena, const PatternList *pattern, const char *name,
                            const char *replacement, Error *error)
{
    Matcher matcher = matcher_new(arena, group_count(pattern));
    Match match = try_pattern(&matcher, pattern, 0, name, WHOLE_NAME, error);
    if (match == MATCH_YES)
        match = try_pattern(&matcher, pattern, 0, name, PCRE2_ANCHORED, error);
    if (match != MATCH_YES)
        return match == MATCH_NO ? name : NULL;

    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(matcher.data);
    ByteBuffer result = {.allocator = arena->allocator};
    for (const char *at = replacement; *at;) {
        if (*at != '$') {
            at += *at == '\\';
            buffer_put_byte(&result, *at++);
            continue;
        }
        at++;
        const PCRE2_SIZE *group = &bounds[2 * (size_t)take_group(arena, pattern, &at)];
        if (group[0] < group[1])
            buffer_put(&result, (Bytes){name + group[0], group[1] - group[0]});
    }
    buffer_put_text(&result, name + bounds[1]);
    return buffer_move_to(&result, arena).data;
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
