#include "runtime/notifications.h"

#include "core/notices.h"
#include "runtime/system.h"

enum { LIST_SIZE_MAX = 64 * 1024 };

void notify(Notifications *notifications, const char *id, const char *type, const char *tables,
            const char *const *details)
{
    if (!notifications_are_on(notifications))
        return;
    json_object *data = json_object_new_object();
    json_set_text(data, "connector_name", notifications->options->topic_prefix);
    if (tables)
        json_set_text(data, "data_collections", tables);
    for (; details && *details; details += 2)
        json_set_text(data, details[0], details[1]);

    json_object *notification = json_object_new_object();
    json_set_text(notification, "id", id ? id : random_uuid().text);
    json_set_text(notification, "type", type);
    json_set_text(notification, "of", id ? "Incremental Snapshot" : "Initial Snapshot");
    json_object_object_add(notification, "data", data);
    json_object_object_add(notification, "time", json_object_new_int64(wall_clock_millis()));
    json_object_array_add(notifications->due, notification);
}

void notifications_list(ByteBuffer *list, const char *schema, const char *name)
{
    if (list->length < LIST_SIZE_MAX)
        buffer_format(list, "%s%s.%s", list->length ? "," : "", schema, name);
}

void notifications_put(const Notifications *notifications, ByteBuffer *out)
{
    Arena arena = {.allocator = HEAP};
    for (size_t i = 0; i < json_item_count(notifications->due); i++, arena_reset(&arena)) {
        json_object *due = json_object_array_get_idx(notifications->due, i);
        Notification notification = {
            json_member_text(due, "id"), json_member_text(due, "type"), json_member_text(due, "of"),
            .millis = json_object_get_int64(json_object_object_get(due, "time"))};
        json_object *data = json_object_object_get(due, "data");
        JSON_FOR_EACH(data, member)
            properties_add(&arena, &notification.data,
                           (Property){member.key, json_member_text(data, member.key), 0});
        if (notifications_are_on(notifications))
            notices_put_notification(notifications->options, &notification, log_text, out);
    }
    arena_free(&arena);
}

void notifications_clear(Notifications *notifications)
{
    json_object_array_del_idx(notifications->due, 0, json_item_count(notifications->due));
}
