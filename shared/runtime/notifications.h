/* Debezium's notifications of how far a snapshot is. They wait in the position until they are sent.
 */
#pragma once

#include "core/options.h"
#include "runtime/json.h"

typedef struct Notifications {
    const Options *options;
    json_object *due;
} Notifications;

/* Only an incremental snapshot has an `id`, that of its signal. `tables` and `details` may be NULL.
 */
void notify(Notifications *notifications, const char *id, const char *type, const char *tables,
            const char *const *details);

/* Names and values in turn. A NULL name ends them. */
#define DETAILS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline bool notifications_are_on(const Notifications *notifications)
{
    return notifications->options->notifications.channels & 1U << NOTIFY_BY_SINK;
}

/* Adds a table to a list for `tables`. A long list is cut, to fit in a record. */
void notifications_list(ByteBuffer *list, const char *schema, const char *name);

/* The frames of those that are due, which stay so until notifications_clear(). */
void notifications_put(const Notifications *notifications, ByteBuffer *out);
void notifications_clear(Notifications *notifications);
