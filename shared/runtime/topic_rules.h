/* Kafka Connect's topic.creation.* properties. */
#pragma once

#include "core/options.h"

typedef struct TopicRule {
    PatternList include;
    PatternList exclude;
    int partitions; /* -1 is the broker's default, here and below */
    int replication_factor;
    Properties settings;
} TopicRule;

/* The groups in their order, then the default. None where the config has no rules. */
typedef struct TopicRules {
    TopicRule *rules;
    size_t count;
} TopicRules;

/* Adds a line to `error` for each mistake. */
TopicRules topic_rules_parse(Arena *arena, const KafkaOptions *options, Error *error);

/* Gives NULL where there are no rules. */
bool topic_rules_find(const TopicRules *rules, const char *topic, const TopicRule **rule,
                      Error *error);
