#include "runtime/drop_command.h"

#include "runtime/custody.h"
#include "runtime/destination.h"
#include "runtime/steward.h"
#include "runtime/system.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

static bool ask(Arena *arena, const char *goods, Error *error)
{
    if (!isatty(STDIN_FILENO))
        return FAIL(error, ERROR_CONFIG,
                    "This would remove %s. There is no terminal to ask on, so add --yes.", goods);
    fprintf(stderr,
            "This removes %s.\nChanges that are not delivered yet are then lost, and the next run "
            "starts anew.\nType yes to go on: ",
            goods);
    char answer[16];
    return (fgets(answer, sizeof answer, stdin) &&
            strcasecmp(text_trimmed(arena, bytes_of_text(answer)), "yes") == 0) ||
           FAIL(error, ERROR_TRANSIENT, "Nothing was removed.");
}

/* The slot goes first, so that a crash cannot leave one that the destination has no record of. */
static bool remove_all(Arena *arena, const Options *options, const Steward *steward, Sink *sink,
                       json_object *position, bool is_confirmed, Error *error)
{
    Holding holding = {0};
    if (steward->find_holding && !steward->find_holding(arena, options, position, &holding, error))
        return false;
    if (holding.remark)
        log_line("%s", holding.remark);
    if (!position) {
        log_line("The connector \"%s\" has no position in %s.", options->name,
                 sink->position_place);
        return !is_confirmed || sink->erase(sink, error);
    }
    const char *goods =
        arena_format(arena, "%sthe position of \"%s\" in %s",
                     holding.slot ? arena_format(arena, "the slot \"%s\" and ", holding.slot) : "",
                     options->name, sink->position_place);
    if ((!is_confirmed && !ask(arena, goods, error)) ||
        (holding.slot && !steward->drop_slot(options, holding.slot, error)) ||
        !sink->erase(sink, error))
        return false;
    log_line("Removed %s.", goods);
    return true;
}

bool drop_command(Arena *arena, const Options *options, const SourceKind *kind, bool is_confirmed,
                  Error *error)
{
    if (destination_is_folder(options) && access(options->output, F_OK) != 0)
        return FAIL(error, ERROR_CONFIG, "--output: there is no folder %s.", options->output);
    Custody custody;
    json_object *position = NULL;
    /* Its parts are not loaded, so a position that has lost one can be dropped too. */
    bool done =
        custody_begin(&custody, arena, options, kind, error) &&
        position_load_aside(custody.sink, options->name, "", &position, error) &&
        remove_all(arena, options, kind->steward, custody.sink, position, is_confirmed, error);
    json_object_put(position);
    custody_end(&custody);
    return done;
}
