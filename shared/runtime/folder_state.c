#include "runtime/folder_state.h"

#include "core/json_writer.h"
#include "runtime/json.h"
#include "runtime/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_FORMAT_VERSION = 1 };

#define STATE_NAME "state.json"

/* The file may be replaced by a longer one meanwhile. Sets errno on failure. */
static bool read_whole(Arena *arena, const char *path, Bytes *text)
{
    struct stat status;
    do {
        if (stat(path, &status) != 0 || !read_file(arena, path, (size_t)status.st_size, text))
            return false;
    } while (text->length > (size_t)status.st_size);
    return true;
}

static bool replace(const Folder *folder, const char *name, Bytes text, Error *error)
{
    Path draft = path_of("%s/%s" FILE_DRAFT_SUFFIX, folder->work.text, name);
    Path path = path_of("%s/%s", folder->work.text, name);
    int file = open(draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return folder_close_file(file, file >= 0 && write_fully(file, text) && fsync(file) == 0,
                             draft.text, error) &&
           (rename(draft.text, path.text) == 0 || folder_fail(error, "write", path.text)) &&
           folder_sync_path(folder->work.text, error);
}

static bool parse_file(Arena *arena, json_object *item, FolderFile *file)
{
    const char *name = json_member_text(item, "name");
    *file = (FolderFile){
        .topic = arena_copy_text(arena, json_member_text(item, "topic")),
        .size = json_object_get_int64(json_object_object_get(item, "size")),
        .is_closed = json_object_get_boolean(json_object_object_get(item, "closed")),
    };
    return (size_t)snprintf(file->name, sizeof file->name, "%s", name) < sizeof file->name &&
           *name && !strchr(name, '/') && file->size > 0;
}

static const char *copy_member(Arena *arena, json_object *root, const char *name)
{
    return json_object_object_get(root, name) ? arena_copy_text(arena, json_member_text(root, name))
                                              : NULL;
}

static void put_member(ByteBuffer *out, const char *name, const char *text)
{
    if (!text)
        return;
    buffer_format(out, ",\"%s\":", name);
    json_put_text(out, text);
}

static bool parse_state(Arena *arena, json_object *root, FolderState *state)
{
    json_object *files = json_object_object_get(root, "files");
    *state = (FolderState){
        .last_number = json_object_get_int64(json_object_object_get(root, "last_number")),
        .files = ARENA_NEW(arena, FolderFile, json_item_count(files)),
        .file_count = json_item_count(files),
    };
    state->connector = copy_member(arena, root, "connector");
    state->position = copy_member(arena, root, "position");
    state->loads = copy_member(arena, root, "loads");
    for (size_t i = 0; i < state->file_count; i++)
        if (!parse_file(arena, json_object_array_get_idx(files, i), &state->files[i]) ||
            (i > 0 && strcmp(state->files[i - 1].name, state->files[i].name) >= 0))
            return false;
    return json_object_is_type(files, json_type_array);
}

bool folder_state_read(const Folder *folder, Arena *arena, FolderState *state, Error *error)
{
    Path path = path_of("%s/" STATE_NAME, folder->work.text);
    Bytes text;
    if (!read_whole(arena, path.text, &text))
        return folder_fail(error, "read", path.text);
    json_object *root = json_tokener_parse(text.data);
    int format = json_object_get_int(json_object_object_get(root, "format"));
    bool is_sound = format == FOLDER_FORMAT_VERSION && parse_state(arena, root, state);
    json_object_put(root);
    if (format > FOLDER_FORMAT_VERSION)
        return FAIL(
            error, ERROR_PERMANENT,
            "The folder %s has format %d, from a later release of Rowcast. Run that release.",
            folder->path, format);
    return is_sound ||
           FAIL(error, ERROR_PERMANENT,
                "%s is damaged. Restore it, or start anew in another folder.", path.text);
}

bool folder_state_write(const Folder *folder, const FolderState *state, Error *error)
{
    ByteBuffer text = {.allocator = HEAP};
    buffer_format(&text, "{\"format\":%d", FOLDER_FORMAT_VERSION);
    put_member(&text, "connector", state->position || state->loads ? state->connector : NULL);
    put_member(&text, "position", state->position);
    put_member(&text, "loads", state->loads);
    buffer_format(&text, ",\"last_number\":%" PRId64 ",\"files\":[", state->last_number);
    for (size_t i = 0; i < state->file_count; i++) {
        const FolderFile *file = &state->files[i];
        buffer_format(&text, "%s\n{\"name\":\"%s\",\"size\":%" PRId64 ",\"closed\":%s,\"topic\":",
                      i ? "," : "", file->name, file->size, file->is_closed ? "true" : "false");
        json_put_text(&text, file->topic);
        buffer_put_byte(&text, '}');
    }
    buffer_put_text(&text, "]}\n");
    bool is_written = replace(folder, STATE_NAME, buffer_contents(&text), error);
    buffer_free(&text);
    return is_written;
}

bool folder_part_read(const Folder *folder, Arena *arena, const char *name, Bytes *text,
                      Error *error)
{
    Path path = path_of("%s/part.%s", folder->work.text, name);
    *text = (Bytes){NULL, 0};
    return read_whole(arena, path.text, text) ||
           (errno == ENOENT && access(folder->work.text, F_OK) == 0) ||
           folder_fail(error, "read", path.text);
}

bool folder_part_write(const Folder *folder, const char *name, Bytes text, Error *error)
{
    return replace(folder, path_of("part.%s", name).text, text, error);
}

bool folder_parts_remove(const Folder *folder, Error *error)
{
    DIR *listing = opendir(folder->work.text);
    if (!listing)
        return folder_fail(error, "read", folder->work.text);
    bool is_done = true;
    for (const struct dirent *entry; is_done && (entry = readdir(listing));) {
        Path path = path_of("%s/%s", folder->work.text, entry->d_name);
        is_done = strncmp(entry->d_name, "part.", strlen("part.")) != 0 || unlink(path.text) == 0 ||
                  folder_fail(error, "remove", path.text);
    }
    closedir(listing);
    return is_done;
}
