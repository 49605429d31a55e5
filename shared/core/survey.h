/* Where in a table Rowcast's defaults could give other records than Debezium's. */
#pragma once

#include "core/plan.h"

/* A finding is text, since the plugin sends it as a notice: one of these, and then its subject. */
typedef enum Finding {
    FINDING_TABLE = 'T',
    FINDING_TOPIC = 'K', /* its name, a space, and the key's Avro schema if it has one */
    FINDING_MISFIT = 'M',
    FINDING_NULL_DEFAULT = 'D',
    FINDING_UNKNOWN_TYPE = 'U',
    FINDING_LOSSY_VALUE = 'L',
    FINDING_EARLY_YEAR = 'Y',
    FINDING_FIELD_NAME = 'F',
    FINDING_SCHEMA_NAME = 'S',
} Finding;

typedef struct Survey {
    Arena *arena;
    const char **findings;
    size_t count;
} Survey;

void survey_add(Survey *survey, Finding finding, const char *subject);
void survey_table(Survey *survey, TablePlan *plan);
