/* Finding a slot, and copying it under the plugin. A copy starts where its original is, and leaves
 * that as it was. */
#pragma once

#include "connection.h"
#include "wal_position.h"

typedef struct SlotFacts {
    bool exists;
    bool is_here; /* logical, and in the connection's database */
    bool has_own_plugin;
    bool is_active;
    bool is_lost;
    bool fails_over;
    Lsn confirmed;
} SlotFacts;

bool slot_find(PGconn *connection, const char *name, SlotFacts *facts, Error *error);

/* The same, once the server has had a moment to notice that the last reader is gone. */
bool slot_find_when_idle(PGconn *connection, const char *name, SlotFacts *facts, Error *error);

typedef struct SlotName {
    char text[SLOT_NAME_LENGTH_MAX + 1];
} SlotName;

/* Of the copy that takes the place of an adopted slot. */
SlotName slot_name_of_copy(const char *original);

/* Of a temporary slot of this connection. */
SlotName slot_name_for_looking(PGconn *connection);

bool slot_copy(PGconn *connection, const char *original, const char *copy, bool is_temporary,
               Error *error);
