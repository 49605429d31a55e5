#include "runtime/topic_rules.h"

#include "runtime/system.h"

#include <stdlib.h>
#include <strings.h>

static int parse_count(const char *name, const char *value, int most, Error *error)
{
    char *end;
    long count = strtol(value, &end, 10);
    if (*end != '\0' || count == 0 || count < -1 || count > most)
        error_add(error, ERROR_CONFIG,
                  "topic.creation.%s: \"%s\" is neither -1 nor a number from 1 to %d.", name, value,
                  most);
    return (int)count;
}

static TopicRule parse_group(Arena *arena, const Properties *all, const char *group,
                             const TopicRule *fallback, bool *used, Error *error)
{
    TopicRule rule = {.partitions = fallback->partitions,
                      .replication_factor = fallback->replication_factor};
    const char *prefix = arena_format(arena, "%s.", group);
    for (size_t i = 0; i < all->count; i++) {
        const Property *property = &all->items[i];
        if (!text_starts_with_any_case(property->name, prefix))
            continue;
        used[i] = true;
        if (properties_find(all, property->name) != property->value || !*property->value)
            continue;
        const char *setting = property->name + strlen(prefix);
        bool is_include = strcasecmp(setting, "include") == 0;
        if (strcasecmp(setting, "partitions") == 0)
            rule.partitions = parse_count(property->name, property->value, 100000, error);
        else if (strcasecmp(setting, "replication.factor") == 0)
            rule.replication_factor =
                parse_count(property->name, property->value, INT16_MAX, error);
        else if (is_include || strcasecmp(setting, "exclude") == 0)
            patterns_compile(arena, arena_format(arena, "topic.creation.%s", property->name),
                             property->value, false, is_include ? &rule.include : &rule.exclude,
                             error);
        else
            properties_add(arena, &rule.settings, (Property){setting, property->value, 0});
    }
    return rule;
}

TopicRules topic_rules_parse(Arena *arena, const KafkaOptions *options, Error *error)
{
    Properties *all = ARENA_NEW(arena, Properties, 1);
    for (size_t i = 0; i < options->topic_creation.count; i++) {
        properties_add(arena, all, options->topic_creation.items[i]);
        all->items[i].name += strlen("topic.creation.");
    }
    if (!options->topic_creation_enable || all->count == 0)
        return (TopicRules){0};
    bool *used = ARENA_NEW(arena, bool, all->count);
    const char *group_list = properties_find(all, "groups");
    size_t group_count;
    const char **groups = text_split_list(arena, group_list ? group_list : "", &group_count);

    TopicRules rules = {ARENA_NEW(arena, TopicRule, group_count + 1), 0};
    TopicRule fallback =
        parse_group(arena, all, "default", &(TopicRule){.partitions = -1, .replication_factor = -1},
                    used, error);
    for (size_t i = 0; i < group_count; i++)
        if (strcasecmp(groups[i], "default") != 0)
            rules.rules[rules.count++] = parse_group(arena, all, groups[i], &fallback, used, error);
    rules.rules[rules.count++] = fallback;

    for (size_t i = 0; i < all->count; i++)
        if (!used[i] && strcasecmp(all->items[i].name, "groups") != 0)
            error_add(error, ERROR_CONFIG,
                      "topic.creation.%s belongs neither to \"default\" nor to a group in "
                      "topic.creation.groups.",
                      all->items[i].name);
    return rules;
}

bool topic_rules_find(const TopicRules *rules, const char *topic, const TopicRule **rule,
                      Error *error)
{
    *rule = NULL;
    for (size_t i = 0; i < rules->count; i++) {
        *rule = &rules->rules[i];
        Match match = (*rule)->include.count
                          ? patterns_admit(&(*rule)->include, &(*rule)->exclude, topic, HEAP, error)
                          : MATCH_NO;
        if (match != MATCH_NO)
            return match == MATCH_YES;
    }
    return true;
}
