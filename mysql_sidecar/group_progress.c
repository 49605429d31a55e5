#include "group_progress.h"

#include "core/frames.h"

static const char MEMBER[] = GROUP_PROGRESS_MEMBER;

static json_object *copy_of(json_object *object)
{
    json_object *copy = NULL;
    json_object_deep_copy(object, &copy, NULL);
    return copy;
}

void group_progress_load(GroupProgress *progress, const Assembler *assembler, json_object *position)
{
    json_object *stored = json_object_object_get(position, MEMBER);
    group_progress_free(progress);
    *progress = (GroupProgress){
        assembler,
        json_first_member(stored).entry ? copy_of(stored) : json_object_new_object(),
        json_object_new_object(),
        /* No database has an empty name. */
        .beginnings.name = {"", "begin"},
        .statements.name = {"", "statements"},
    };
}

void group_progress_store(const GroupProgress *progress, json_object *position)
{
    if (json_first_member(progress->accepted).entry)
        json_object_object_add(position, MEMBER, copy_of(progress->accepted));
}

void group_progress_free(GroupProgress *progress)
{
    json_object_put(progress->accepted);
    json_object_put(progress->finished);
    *progress = (GroupProgress){0};
}

void group_progress_add_gtids(json_object *position, GtidSet *gtids)
{
    JSON_FOR_EACH(json_object_object_get(position, MEMBER), group)
        gtid_set_parse(gtids, group.key);
}

void group_progress_begin(GroupProgress *progress)
{
    progress->group_number++;
    if (json_object_object_length(progress->accepted) >
        json_object_object_length(progress->finished))
        progress->current = json_object_object_get(progress->accepted,
                                                   assembler_group_id(progress->assembler).text);
}

void group_progress_finish(GroupProgress *progress)
{
    if (progress->current)
        json_object_object_add(progress->finished, assembler_group_id(progress->assembler).text,
                               NULL);
    progress->current = NULL;
    progress->moved = NULL;
}

void group_progress_count(GroupProgress *progress, RowCount *count, ByteBuffer *out, size_t start)
{
    if (count->group_number != progress->group_number) {
        *count = (RowCount){count->name, .group_number = progress->group_number};
        if (progress->current)
            count->delivered = json_object_get_int64(json_object_object_get(
                json_object_object_get(progress->current, count->name.database),
                count->name.table));
    }
    if (++count->read <= count->delivered) {
        frames_keep_routes(out, start);
    } else if (!count->has_moved) {
        count->has_moved = true;
        count->next_moved = progress->moved;
        progress->moved = count;
    }
}

static json_object *ensure_member(json_object *object, const char *name)
{
    json_object *member = json_object_object_get(object, name);
    if (!json_object_is_type(member, json_type_object))
        json_object_object_add(object, name, member = json_object_new_object());
    return member;
}

void group_progress_accept(GroupProgress *progress)
{
    for (JsonMember done; (done = json_first_member(progress->finished)).entry;) {
        json_object_object_del(progress->accepted, done.key);
        json_object_object_del(progress->finished, done.key);
    }
    if (progress->moved)
        progress->current =
            ensure_member(progress->accepted, assembler_group_id(progress->assembler).text);
    for (RowCount *count; (count = progress->moved); progress->moved = count->next_moved) {
        count->has_moved = false;
        json_object_object_add(ensure_member(progress->current, count->name.database),
                               count->name.table, json_object_new_int64(count->read));
    }
}
