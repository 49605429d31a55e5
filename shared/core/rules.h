/* The properties that have a syntax of their own: masks, whose names hold their settings, and lists
 * of tables with something for each. */
#pragma once

#include "core/digest.h"
#include "core/pattern.h"
#include "core/properties.h"

/* In Debezium's order of precedence. */
typedef enum MaskKind { MASK_TRUNCATE, MASK_STARS, MASK_HASH, MASK_HASH_V2 } MaskKind;

typedef struct MaskRule {
    MaskKind kind;
    PatternList columns;
    int64_t length;
    const Digest *digest;
    const char *salt;
} MaskRule;

typedef struct MaskRules {
    MaskRule *items;
    size_t count;
} MaskRules;

typedef struct TableRule {
    PatternList tables;
    const char *setting;  /* what follows the colon */
    PatternList *columns; /* of a key: one pattern in each, since their order is the key's */
    size_t column_count;
} TableRule;

typedef struct TableRules {
    TableRule *items;
    size_t count;
} TableRules;

/* Each adds a line to `error` for each mistake. */

/* Adds each rule to `shaping` too. Its salt is a secret, so there it becomes the rule's index. */
MaskRules rules_parse_masks(Arena *arena, const Properties *given, Properties *shaping,
                            Error *error);

TableRules rules_parse_keys(Arena *arena, const char *text, Error *error);
TableRules rules_parse_identities(Arena *arena, const char *text, Error *error);
