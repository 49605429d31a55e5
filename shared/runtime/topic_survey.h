/* Holds the records that Rowcast would send against those that the topics already have. */
#pragma once

#include "core/survey.h"
#include "runtime/kafka_reader.h"

typedef struct TopicFindings {
    ByteBuffer *differences; /* in lines */
    Properties key_ids;      /* entries for the position's place, so that a run keeps each id */
    size_t steady_count;     /* topics whose keys keep their form */
} TopicFindings;

/* It creates no topic, and registers no schema. */
bool topic_survey(Arena *arena, rd_kafka_t *consumer, const Options *options, const Survey *survey,
                  TopicFindings *findings, Error *error);
