#include "slot_copy.h"

#include "../relay_protocol.h"
#include "core/checksum.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_true(const PGresult *result, int column)
{
    return *PQgetvalue(result, 0, column) == 't';
}

bool slot_find(PGconn *connection, const char *name, SlotFacts *facts, Error *error)
{
    PGresult *slot = connection_query_about(
        connection, "look for the slot",
        "SELECT database = current_database(), plugin = '" PLUGIN_NAME "', active, "
        "wal_status = 'lost', to_jsonb(s) @> '{\"failover\": true}', confirmed_flush_lsn "
        "FROM pg_replication_slots s WHERE slot_name = %s",
        name, error);
    if (!slot)
        return false;
    *facts = PQntuples(slot) == 0 ? (SlotFacts){0}
                                  : (SlotFacts){true,
                                                is_true(slot, 0),
                                                is_true(slot, 1),
                                                is_true(slot, 2),
                                                is_true(slot, 3),
                                                is_true(slot, 4),
                                                lsn_parse(PQgetvalue(slot, 0, 5))};
    PQclear(slot);
    return true;
}

bool slot_find_when_idle(PGconn *connection, const char *name, SlotFacts *facts, Error *error)
{
    enum { PATIENCE_MILLIS = 2000, POLL_MILLIS = 20 };
    for (int64_t deadline = clock_millis() + PATIENCE_MILLIS;
         slot_find(connection, name, facts, error); sleep_millis(POLL_MILLIS))
        if (!facts->is_active || clock_millis() > deadline)
            return true;
    return false;
}

SlotName slot_name_of_copy(const char *original)
{
    SlotName name;
    if (snprintf(name.text, sizeof name.text, "%s_" PLUGIN_NAME, original) > SLOT_NAME_LENGTH_MAX)
        snprintf(name.text, sizeof name.text, "%.46s_%08" PRIx32 "_" PLUGIN_NAME, original,
                 checksum_of(bytes_of_text(original)));
    return name;
}

SlotName slot_name_for_looking(PGconn *connection)
{
    SlotName name;
    snprintf(name.text, sizeof name.text, PLUGIN_NAME "_look_%u",
             (unsigned)PQbackendPID(connection));
    return name;
}

bool slot_copy(PGconn *connection, const char *original, const char *copy, bool is_temporary,
               Error *error)
{
    Arena arena = {.allocator = HEAP};
    bool copied = connection_execute(
        connection, arena_format(&arena, "copy the slot \"%s\"", original),
        arena_format(&arena,
                     "SELECT pg_copy_logical_replication_slot('%s', '%s', %s, '" PLUGIN_NAME "')",
                     original, copy, is_temporary ? "true" : "false"),
        error);
    arena_free(&arena);
    return copied;
}
