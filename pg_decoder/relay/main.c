#include "runtime/command_line.h"
#include "slot_steward.h"
#include "wal_position.h"
#include "wal_source.h"

static void check_options(const Options *options, Error *error)
{
    const char *slot = options->database.slot_name;
    if (slot[strspn(slot, "abcdefghijklmnopqrstuvwxyz0123456789_")] != '\0' ||
        strlen(slot) > SLOT_NAME_LENGTH_MAX)
        error_add(error, ERROR_CONFIG,
                  "slot.name: \"%s\" may hold only lower-case letters, digits and underscores, and "
                  "at most %d.",
                  slot, SLOT_NAME_LENGTH_MAX);
}

int main(int argc, char **argv)
{
    static const SourceKind postgresql = {"rowcast-pg",     "PostgreSQL",      SCOPE_POSTGRESQL,
                                          check_options,    wal_source_create, &WAL_LINK,
                                          &WAL_SNAPSHOTTER, &WAL_CHUNKER,      &SLOT_STEWARD};
    return command_line_main(&postgresql, argc, argv);
}
