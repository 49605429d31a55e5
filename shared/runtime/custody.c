#include "runtime/custody.h"

#include "runtime/destination.h"
#include "runtime/system.h"

/* The server needs a moment to notice that the last instance is gone. */
enum { PATIENCE_MILLIS = 2000, RETRY_MILLIS = 20 };

bool custody_begin(Custody *custody, Arena *arena, const Options *options, const SourceKind *kind,
                   Error *error)
{
    *custody = (Custody){.stream = kind->create(arena, options, false)};
    int lock_socket;
    Claim claim;
    for (int64_t deadline = clock_millis() + PATIENCE_MILLIS;
         (claim = kind->link->claim(custody->stream, &lock_socket, error)) == CLAIM_REFUSED;
         sleep_millis(RETRY_MILLIS))
        if (clock_millis() > deadline)
            return FAIL(
                error, ERROR_TRANSIENT,
                "An instance of this connector is running. Stop it, and its standbys, first.");
    custody->is_kept = claim == CLAIM_GRANTED &&
                       keeper_start(&custody->keeper, kind->link, custody->stream, error);
    if (!custody->is_kept)
        return false;
    WITH_SOURCE(&custody->keeper, custody->keeper.is_on_duty = true);
    Sink *sink = custody->sink = destination_open(arena, options, error);
    return sink && (!sink->claim || sink->claim(sink, lock_socket, error));
}

void custody_end(Custody *custody)
{
    Sink *sink = custody->sink;
    if (sink && sink->release)
        sink->release(sink, &(Error){0});
    if (sink)
        sink->close(sink);
    if (custody->is_kept)
        keeper_stop(&custody->keeper);
    custody->stream->disconnect(custody->stream);
}
