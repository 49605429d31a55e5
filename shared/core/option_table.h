/* The one declaration of each property. Parsing, validation, help and the reference page read it.
 */
#pragma once

#include "core/options.h"

typedef enum OptionKind {
    OPTION_HEADING, /* starts a section of the reference */
    OPTION_TEXT,
    OPTION_SECRET, /* text that is neither trimmed nor shown */
    OPTION_BOOLEAN,
    OPTION_INTEGER,
    OPTION_CHOICE,     /* stored as the index among `choices` */
    OPTION_WORD,       /* one of `choices`, stored as text */
    OPTION_CHOICE_SET, /* a list of `choices` or "none", stored as bits */
    OPTION_PATTERNS,
    OPTION_PATTERN, /* one, in which commas and letter case count */
    OPTION_TOPIC,   /* text that is part of a topic's name */
    OPTION_FAMILY,  /* all properties under a prefix, stored with it */
    OPTION_IGNORED, /* has no meaning here; `help` says why */
    OPTION_REFUSED, /* unless it is empty or one of `choices`; `help` says why, and what to do */
} OptionKind;

typedef enum OptionFlag {
    OPTION_SHAPES = 1,   /* changes the output, so the plugin takes it too */
    OPTION_REQUIRED = 2, /* by the programs; the plugin works with no options */
    OPTION_ONLY_POSTGRESQL = 4,
    OPTION_ONLY_MYSQL = 8,
} OptionFlag;

typedef struct OptionSpec {
    const char *name; /* a final * stands for any rest */
    OptionKind kind;
    unsigned flags;
    size_t offset; /* in Options */
    const char *default_value;
    const char *debezium_default; /* where it differs */
    const char *choices;          /* separated by | */
    int64_t least;
    int64_t most;
    const char *help;
} OptionSpec;

/* What an earlier Debezium called a property, or with `value` one of its values. */
typedef struct OptionAlias {
    const char *name;
    const char *value;
    const char *current_name;
    const char *current_value;
    unsigned flags;
} OptionAlias;

static inline bool option_applies(unsigned flags, OptionScope scope)
{
    return !(flags & (scope == SCOPE_MYSQL ? OPTION_ONLY_POSTGRESQL : OPTION_ONLY_MYSQL));
}

extern const OptionSpec OPTION_SPECS[];
extern const size_t OPTION_SPEC_COUNT;
extern const OptionAlias OPTION_ALIASES[];
extern const size_t OPTION_ALIAS_COUNT;
