#include "core/rules.h"

#include <stdlib.h>
#include <strings.h>

enum { MASK_LENGTH_MAX = 1 << 20, TRUNCATE_LENGTH_MAX = INT32_MAX };

#define SALT_MARK ".with.salt."

static bool take_prefix(const char **text, const char *prefix)
{
    bool found = text_starts_with_any_case(*text, prefix);
    *text += found ? strlen(prefix) : 0;
    return found;
}

static bool parse_length(const char *rest, int64_t most, int64_t *length)
{
    char *end;
    *length = strtoll(rest, &end, 10);
    return *rest >= '0' && *rest <= '9' && *length <= most && strcasecmp(end, ".chars") == 0;
}

static bool parse_mask_name(Arena *arena, const char *rest, MaskRule *rule)
{
    if (take_prefix(&rest, "column.truncate.to."))
        return parse_length(rest, TRUNCATE_LENGTH_MAX, &rule->length);
    rule->kind = MASK_STARS;
    if (take_prefix(&rest, "column.mask.with."))
        return parse_length(rest, MASK_LENGTH_MAX, &rule->length);
    if (!take_prefix(&rest, "column.mask.hash."))
        return false;
    rule->kind = take_prefix(&rest, "v2.") ? MASK_HASH_V2 : MASK_HASH;
    size_t name_length = strcspn(rest, ".");
    rule->digest = digest_named(arena_copy(arena, rest, name_length));
    rule->salt = rest + name_length;
    return rule->digest && take_prefix(&rule->salt, SALT_MARK) && *rule->salt;
}

/* Letter case counts in a salt, and nowhere else. */
static bool is_overridden(const Properties *given, const Property *property, size_t stem)
{
    for (const Property *rival = given->items; rival < given->items + given->count; rival++)
        if (strncasecmp(rival->name, property->name, stem) == 0 &&
            strcmp(rival->name + stem, property->name + stem) == 0 &&
            (rival->rank > property->rank || (rival->rank == property->rank && rival > property)))
            return true;
    return false;
}

static void refuse_mask(const char *name, Error *error)
{
    int shown = property_shown_length(name);
    error_add(error, ERROR_CONFIG,
              "%.*s%s: the forms are column.truncate.to.N.chars, column.mask.with.N.chars (N up to "
              "%d) and column.mask.hash[.v2].ALGORITHM.with.salt.SALT, with an algorithm such as "
              "SHA-256.",
              shown, name, name[shown] ? "..." : "", MASK_LENGTH_MAX);
}

MaskRules rules_parse_masks(Arena *arena, const Properties *given, Properties *shaping,
                            Error *error)
{
    MaskRules rules = {0};
    for (const Property *property = given->items; property < given->items + given->count;
         property++) {
        MaskRule rule = {0};
        const char *name = property->name;
        if (!parse_mask_name(arena, name, &rule)) {
            refuse_mask(name, error);
            continue;
        }
        size_t stem = rule.salt ? (size_t)(rule.salt - name) : strlen(name);
        if (!*property->value || is_overridden(given, property, stem))
            continue;
        patterns_compile(arena,
                         arena_format(arena, "%.*s%s", (int)stem, name, rule.salt ? "*" : ""),
                         property->value, true, &rule.columns, error);
        if (rule.salt)
            name = arena_format(arena, "%.*s%zu", (int)stem, name, rules.count);
        properties_add(arena, shaping, (Property){name, property->value, 0});
        *ARENA_PUSH(arena, rules.items, rules.count) = rule;
    }
    return rules;
}

/* Entries are TABLE:SETTING. A pattern may hold colons, so the last one counts. */
static TableRules parse_table_rules(Arena *arena, const char *property, const char *text,
                                    const char *separator, const char *form, Error *error)
{
    TableRules rules = {0};
    for (const char *at = text; at && *at; at += *at != '\0') {
        size_t length = strcspn(at, separator);
        const char *entry = text_trimmed(arena, (Bytes){at, length});
        const char *colon = strrchr(entry, ':');
        at += length;
        if (colon && colon > entry && colon[1]) {
            TableRule *rule = ARENA_PUSH(arena, rules.items, rules.count);
            rule->setting = text_trimmed(arena, bytes_of_text(colon + 1));
            patterns_compile(arena, property, arena_copy(arena, entry, (size_t)(colon - entry)),
                             true, &rule->tables, error);
        } else if (*entry) {
            error_add(error, ERROR_CONFIG, "%s: \"%s\" is not of the form %s", property, entry,
                      form);
        }
    }
    return rules;
}

TableRules rules_parse_keys(Arena *arena, const char *text, Error *error)
{
    static const char property[] = "message.key.columns";
    TableRules rules =
        parse_table_rules(arena, property, text, ";", "TABLE:COLUMN,COLUMN;TABLE:COLUMN.", error);
    for (TableRule *rule = rules.items; rule < rules.items + rules.count; rule++) {
        const char **names = text_split_list(arena, rule->setting, &rule->column_count);
        rule->columns = ARENA_NEW(arena, PatternList, rule->column_count);
        for (size_t i = 0; i < rule->column_count; i++)
            patterns_compile(arena, property, names[i], true, &rule->columns[i], error);
    }
    return rules;
}

TableRules rules_parse_identities(Arena *arena, const char *text, Error *error)
{
    static const char property[] = "replica.identity.autoset.values";
    static const char form[] = "TABLE:FULL, TABLE:DEFAULT, TABLE:NOTHING or TABLE:INDEX NAME.";
    TableRules rules = parse_table_rules(arena, property, text, ",", form, error);
    for (const TableRule *rule = rules.items; rule < rules.items + rules.count; rule++)
        if (strcasecmp(rule->setting, "full") != 0 && strcasecmp(rule->setting, "default") != 0 &&
            strcasecmp(rule->setting, "nothing") != 0 &&
            !text_starts_with_any_case(rule->setting, "index "))
            error_add(error, ERROR_CONFIG, "%s: \"%s\" is not the end of %s", property,
                      rule->setting, form);
    return rules;
}
