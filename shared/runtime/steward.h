/* What adopt, drop and load ask of a database. Each function has a connection of its own. */
#pragma once

#include "core/survey.h"
#include "runtime/json.h"

/* What Kafka Connect says of Debezium's task. */
typedef enum TaskState { TASK_UNKNOWN, TASK_RUNNING, TASK_STOPPED } TaskState;

typedef struct Adoption {
    Arena *arena;
    const Options *options;
    const char *at;           /* the user's position, or NULL */
    json_object *offset;      /* Debezium's, or NULL */
    const char *lacks_offset; /* why there is none, where a topic should have had it */

    /* The steward fills in the rest. */
    json_object *position;
    Survey survey;
    ByteBuffer report;    /* where the changes go on, in lines */
    const char *way_back; /* how long it is open; NULL if there is none */
} Adoption;

/* What a position has on the server. */
typedef struct Holding {
    const char *slot;   /* to drop, or NULL */
    const char *remark; /* about one that stays, or NULL */
} Holding;

typedef struct Steward {
    /* Fails while Debezium, or any other reader, may be delivering these changes. */
    bool (*check_stopped)(const Options *options, TaskState state, Error *error);

    /* It leaves nothing on the server. */
    bool (*plan)(Adoption *adoption, Error *error);

    /* The rest are NULL where a server keeps nothing for its readers. */

    /* The planned position is stored, so make what it needs. After a failure there is nothing. */
    bool (*take)(const Options *options, json_object *position, Error *error);

    /* `position` may be NULL. */
    bool (*find_holding)(Arena *arena, const Options *options, json_object *position,
                         Holding *holding, Error *error);
    bool (*drop_slot)(const Options *options, const char *slot, Error *error);

    /* Whether a first run would limit its records by publication.name. */
    bool (*follows_publication)(const Options *options, bool *follows, Error *error);
} Steward;
