/* Lists of Java-style regular expressions, each matched against a whole name. */
#pragma once

#include "core/error.h"
#include "core/memory.h"

typedef struct PatternList {
    const char *property; /* for messages */
    struct Pattern *patterns;
    size_t count;
} PatternList;

typedef enum Match { MATCH_NO, MATCH_YES, MATCH_FAILED } Match;

/* Adds a line to `error` for each bad pattern. The list lives as long as `arena`, all of which
 * counts towards the limit on compiled patterns. */
void patterns_compile(Arena *arena, const char *property, const char *list, bool ignore_case,
                      PatternList *patterns, Error *error);

/* The same for one expression, in which a comma and letter case count. */
void pattern_compile(Arena *arena, const char *property, const char *text, PatternList *pattern,
                     Error *error);

const char *patterns_text(const PatternList *patterns, size_t index);

/* Fails where a pattern needs more than the limit on steps or memory. */
Match patterns_match(const PatternList *patterns, const char *name, Allocator allocator,
                     Error *error);

/* Whether `name` passes an include list, where there is one, and an exclude list. */
Match patterns_admit(const PatternList *include, const PatternList *exclude, const char *name,
                     Allocator allocator, Error *error);

/* Sets the mark of each pattern that matches. One that is marked already is not tried. */
void patterns_mark(const PatternList *patterns, const char *name, Allocator allocator, bool *marks);

/* Adds a line to `error` if `replacement` names a group that the one pattern lacks. */
void pattern_check_replacement(Arena *arena, const PatternList *pattern, const char *replacement,
                               Error *error);

/* Java's matches(), then replaceFirst(). Gives `name` where it does not match; NULL on failure. */
const char *pattern_replace(Arena *arena, const PatternList *pattern, const char *name,
                            const char *replacement, Error *error);
