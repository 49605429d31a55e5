/* The description of each captured table, as of the position. They are stored with it, so a replay
 * gives the same schemas. */
#pragma once

#include "description.h"
#include "lookahead.h"

enum { DESCRIPTION_PART_COUNT = 32 };

typedef struct Descriptions {
    const Options *options;
    Server *server;
    Lookahead lookahead;
    json_object
        *parts[DESCRIPTION_PART_COUNT];     /* each from a table's key to its description's text */
    bool is_shared[DESCRIPTION_PART_COUNT]; /* with a position, and so not to be changed */
    uint64_t version;                       /* goes up with each change */
} Descriptions;

/* `parts` is a stored position's, or NULL. */
void descriptions_init(Descriptions *descriptions, const Options *options, Server *server,
                       Charsets *charsets, json_object *parts);
void descriptions_free(Descriptions *descriptions);

/* A new object, for a position. */
json_object *descriptions_share(Descriptions *descriptions);

/* For a first run. */
bool descriptions_read_all(Descriptions *descriptions, Error *error);

/* NULL if none is kept. It is good until the next change. */
const char *descriptions_find(const Descriptions *descriptions, TableName name);

/* Describes the target as it was at `place`, just after `statement`, and keeps that if the table is
 * captured. `exact` has no columns unless the whole description is known for that moment. */
bool descriptions_refresh(Descriptions *descriptions, const Statement *statement,
                          const Target *target, const LogPlace *place, Arena *arena,
                          Description *exact, Error *error);

void descriptions_forget(Descriptions *descriptions, TableName name);
void descriptions_forget_database(Descriptions *descriptions, const char *database);

/* For a table with system versioning. */
bool refuse_versioned(TableName name, Error *error);
