/* The stored form of a position: the source's own object, with a format version and its owner.
 *
 * What is large and seldom changes goes in the object's member "parts", as objects that are
 * replaced and never changed. Each is stored apart, and only when it is new. It alternates between
 * two places, and the position says which one holds, so the position and its parts change together
 * or not at all. */
#pragma once

#include "runtime/json.h"
#include "runtime/sink.h"

enum { POSITION_FORMAT_VERSION = 1 };

/* A member that the run adds after a lost connection: the position up to which records may have
 * gone out. A server that lacks them must not be taken for one that has all. */
#define POSITION_SENT "sent"

/* All NULL where none is stored. */
typedef struct StoredPosition {
    json_object *source;
    json_object *places; /* for each part, "a" or "b" */
    char *summary;       /* the source's object without its parts, for the log */
} StoredPosition;

bool position_load(Sink *sink, const char *connector, StoredPosition *stored, Error *error);

/* Takes over `source`, and adds to `entries` what a sink must store to get there from `stored`. */
StoredPosition position_prepare(Arena *arena, const char *connector, const StoredPosition *stored,
                                json_object *source, Properties *entries);

void position_free(StoredPosition *stored);

/* One entry by itself, in the same form. It gives a new object, or NULL. */
bool position_load_aside(Sink *sink, const char *connector, const char *name, json_object **object,
                         Error *error);
void position_add_aside(Arena *arena, const char *connector, const char *name, json_object *object,
                        Properties *entries);

typedef enum Owner { OWNER_UNNAMED, OWNER_THIS, OWNER_OTHER } Owner;

/* Whose entry the text is. */
Owner position_entry_owner(const char *text, const char *connector);

/* For a source that wraps another, and keeps its own state under `name`. */
json_object *position_part(json_object *source, const char *name);
void position_add_part(json_object *source, const char *name, json_object *part);

/* A new object, or NULL for NULL, without the member and the part of that name. */
json_object *position_without(json_object *source, const char *name);
