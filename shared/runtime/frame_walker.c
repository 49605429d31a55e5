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
    if (walker->side_route)
        walker->handler->close_route(walker->side_route);
    walker->side_route = NULL;
    free(walker->routes);
    walker->routes = NULL;
    walker->route_count = 0;
}

/* NULL for a number that no route has had. */
static void **place_of(FrameWalker *walker, int32_t number)
{
    if (number == ROUTE_NUMBER_MAX)
        return &walker->side_route;
    return (size_t)number < walker->route_count ? &walker->routes[number] : NULL;
}

static bool take_route(FrameWalker *walker, const Route *route, Error *error)
{
    void **place = place_of(walker, route->number);
    if (!place && (size_t)route->number > walker->route_count)
        return malformed(error, "a route skips a number");
    void *opened = walker->handler->open_route(walker->context, route, error);
    if (!opened)
        return false;
    if (!place) {
        walker->routes = HEAP.resize(NULL, walker->routes, ++walker->route_count * sizeof(void *));
        place = &walker->routes[route->number];
    } else if (*place) {
        walker->handler->close_route(*place);
    }
    *place = opened;
    return true;
}

static bool take_record(FrameWalker *walker, const Record *record, Error *error)
{
    void **place = place_of(walker, record->route);
    if (!place || !*place)
        return malformed(error, "a record names an unknown route");
    return walker->handler->take_record(walker->context, *place, record, error);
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
        return !walker->handler || take_record(walker, &frame->record, error);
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
