/* Follows a stream of frames, and hands each record on with what its handler made of the route. */
#pragma once

#include "core/frames.h"

typedef struct FrameHandler {
    /* `route` is good only during the call. Returns the handler's own state for it, or NULL. */
    void *(*open_route)(void *context, const Route *route, Error *error);
    void (*close_route)(void *route);
    bool (*take_record)(void *context, void *route, const Record *record, Error *error);
} FrameHandler;

/* `{handler, context}` is a walker at the start of a stream. Without a handler it only checks. */
typedef struct FrameWalker {
    const FrameHandler *handler;
    void *context;
    bool greeted;
    void **routes;
    size_t route_count;
    void *side_route;
} FrameWalker;

/* A failure frame is an error. */
bool frame_walker_walk(FrameWalker *walker, Bytes message, Error *error);
void frame_walker_free(FrameWalker *walker);
