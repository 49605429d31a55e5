#include "runtime/frame_walker.h"

#include "runtime/system.h"

#include <inttypes.h>
#include <stdlib.h>

static bool malformed(Error *error, const char *what)
{
    return FAIL(error, ERROR_PERMANENT, "The frames are malformed: %s.", what);
}

void frame_walker_free(FrameWalker *walker)
{
    for (size_t i = 0; i < walker->route_count; i++)
        walker->handler->close_route(walker->routes[i]);
    free(walker->routes);
    walker->routes = NULL;
    walker->route_count = 0;
}

static bool take_route(FrameWalker *walker, const Route *route, Error *error)
{
    size_t number = (size_t)route->number;
    if (number > walker->route_count)
        return malformed(error, "a route skips a number");
    void *opened = walker->handler->open_route(walker->context, route, error);
    if (!opened)
        return false;
    if (walker->routes && number < walker->route_count)
        walker->handler->close_route(walker->routes[number]);
    else
        walker->routes = HEAP.resize(NULL, walker->routes, ++walker->route_count * sizeof(void *));
    walker->routes[number] = opened;
    return true;
}

static bool take_frame(FrameWalker *walker, const Frame *frame, Error *error)
{
    if (!walker->greeted && frame->kind != FRAME_GREETING)
        return FAIL(error, ERROR_PERMANENT,
                    "The frames start in the middle of a stream, without their schemas. Read the "
                    "capture from its beginning.");
    switch (frame->kind) {
    case FRAME_GREETING:
        if (frame->greeting.version != FRAME_FORMAT_VERSION)
            return FAIL(error, ERROR_PERMANENT,
                        "The frames have format %" PRId64
                        ", from a later release of Rowcast. Read them with that release.",
                        frame->greeting.version);
        frame_walker_free(walker);
        walker->greeted = true;
        return true;
    case FRAME_ROUTE:
        return !walker->handler || take_route(walker, &frame->route, error);
    case FRAME_RECORD:
        if (!walker->handler)
            return true;
        if (!walker->routes || (size_t)frame->record.route >= walker->route_count)
            return malformed(error, "a record names an unknown route");
        return walker->handler->take_record(walker->context, walker->routes[frame->record.route],
                                            &frame->record, error);
    case FRAME_FAILURE:
        return FAIL(error, ERROR_PERMANENT, "%.*s", (int)frame->text.length, frame->text.data);
    default:
        return true;
    }
}

bool frame_walker_walk(FrameWalker *walker, Bytes message, Error *error)
{
    for (Bytes rest = message_frames(message); rest.length > 0;) {
        Frame frame;
        if (!frame_take(&rest, &frame))
            return malformed(error, "one does not fit the schema");
        if (!take_frame(walker, &frame, error))
            return false;
    }
    return true;
}
