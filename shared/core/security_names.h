/* The names that may follow a client's prefix, such as `producer.` or `value.converter.`. */
#pragma once

#include "core/properties.h"

typedef enum SecurityVerdict {
    SECURITY_HONOURED,
    SECURITY_IGNORED,
    SECURITY_REFUSED, /* where it is in force, unless it is empty or one of `accepted` */
} SecurityVerdict;

typedef struct SecurityName {
    const char *name; /* a final * stands for any rest */
    SecurityVerdict verdict;
    const char *reason;
    const char *accepted; /* separated by | */
} SecurityName;

extern const SecurityName SECURITY_NAMES[];
extern const size_t SECURITY_NAME_COUNT;

/* Refuses the unknown ones among `given`, and adds those without meaning to `ignored`. */
void security_names_check(Arena *arena, const Properties *given, Properties *ignored, Error *error);
