#include "runtime/snapshot_progress.h"

#include "core/digits.h"
#include "runtime/system.h"

enum { TAG_LENGTH = 16 };

typedef struct Tag {
    char text[TAG_LENGTH + 1];
} Tag;

static Tag tag_of(const SnapshotTable *table)
{
    Tag tag = {""};
    Arena scratch = {.allocator = HEAP};
    Bytes digest = digest_of(&scratch, digest_named("SHA-256"), bytes_of_text(table->identity));
    digits_hex(tag.text, (Bytes){digest.data, TAG_LENGTH / 2});
    arena_free(&scratch);
    return tag;
}

void progress_load(SnapshotProgress *progress, json_object *stored)
{
    progress_free(progress);
    *progress = (SnapshotProgress){json_object_new_object(), json_object_new_object(),
                                   json_object_get(json_object_object_get(stored, "only"))};
    Bytes done = bytes_of_text(json_member_text(stored, "done"));
    for (size_t at = 0; at + TAG_LENGTH <= done.length; at += TAG_LENGTH) {
        Tag tag = {""};
        memcpy(tag.text, done.data + at, TAG_LENGTH);
        json_object_object_add(progress->done, tag.text, NULL);
    }
    JSON_FOR_EACH(json_object_object_get(stored, "begun"), table)
        json_object_object_add(progress->begun, table.key, json_object_get(table.val));
}

json_object *progress_to_json(const SnapshotProgress *progress)
{
    ByteBuffer done = {.allocator = HEAP};
    JSON_FOR_EACH(progress->done, table)
        buffer_put_text(&done, table.key);
    json_object *begun = json_object_new_object();
    JSON_FOR_EACH(progress->begun, table)
        json_object_object_add(begun, table.key, json_object_get(table.val));
    json_object *json = json_object_new_object();
    json_set_text(json, "done", buffer_text(&done));
    json_object_object_add(json, "begun", begun);
    if (progress->only)
        json_object_object_add(json, "only", json_object_get(progress->only));
    buffer_free(&done);
    return json;
}

void progress_free(SnapshotProgress *progress)
{
    json_object_put(progress->done);
    json_object_put(progress->begun);
    json_object_put(progress->only);
    *progress = (SnapshotProgress){0};
}

bool progress_is_empty(const SnapshotProgress *progress)
{
    return !json_first_member(progress->done).entry && !json_first_member(progress->begun).entry;
}

const char *progress_bound(const SnapshotProgress *progress, const SnapshotTable *table)
{
    json_object *begun = json_object_object_get(progress->begun, tag_of(table).text);
    return begun && table->version &&
                   strcmp(json_member_text(begun, "version"), table->version) == 0
               ? json_member_text(begun, "from")
               : NULL;
}

void progress_advance(SnapshotProgress *progress, const SnapshotTable *table, const char *bound)
{
    Tag tag = tag_of(table);
    json_object_object_del(progress->begun, tag.text);
    if (!bound) {
        json_object_object_add(progress->done, tag.text, NULL);
    } else if (table->version) {
        json_object *begun = json_object_new_object();
        json_set_text(begun, "version", table->version);
        json_set_text(begun, "from", bound);
        json_object_object_add(progress->begun, tag.text, begun);
    }
}

Match round_wants(const Round *round, SnapshotTable *table, Error *error)
{
    const SnapshotOptions *options = &round->options->snapshot;

    Arena scratch = {.allocator = HEAP};
    const char *name = arena_format(&scratch, "%s.%s", table->schema, table->name);
    table->statement = properties_find(&options->statements, name);
    for (size_t i = 0; i < options->statements.count; i++)
        round->has_met[i] =
            round->has_met[i] || table->statement == options->statements.items[i].value;
    json_object *asked = NULL;
    bool is_asked = json_object_object_get_ex(round->progress->only, name, &asked);
    table->statement = asked ? json_object_get_string(asked) : table->statement;
    Match match = json_object_object_get_ex(round->progress->done, tag_of(table).text, NULL)
                      ? MATCH_NO
                  : round->progress->only
                      ? (is_asked ? MATCH_YES : MATCH_NO)
                      : patterns_admit(&options->tables, &(PatternList){0}, name, HEAP, error);
    arena_free(&scratch);
    return match;
}
