#include "runtime/folder.h"

#include "core/digest.h"
#include "core/names.h"
#include "runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* syncfs() also waits for what other programs wrote, so it is worth it only for many. */
enum { SINGLE_SYNCS_MAX = 32 };

Path path_of(const char *format, ...)
{
    Path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

Path folder_draft_path(const Folder *folder, const FolderFile *file)
{
    return path_of("%s/%s" FILE_DRAFT_SUFFIX, folder->work.text, file->name);
}

static void shorten(ByteBuffer *name, const char *topic)
{
    Arena arena = {.allocator = HEAP};
    Bytes digest = digest_of(&arena, digest_named("SHA-256"), bytes_of_text(topic));
    name->length = name->length ? NAME_MAX - 1 - 2 * digest.length : 0;
    buffer_put_byte(name, '~');
    for (size_t i = 0; i < digest.length; i++)
        buffer_format(name, "%02x", (unsigned char)digest.data[i]);
    arena_free(&arena);
}

Path folder_topic_path(const Folder *folder, const char *topic)
{
    ByteBuffer name = {.allocator = HEAP};
    for (const char *at = topic; *at; at++) {
        if (strchr(TOPIC_CHARACTERS, *at) && !(at == topic && *at == '.'))
            buffer_put_byte(&name, *at);
        else
            buffer_format(&name, "%%%02X", (unsigned char)*at);
    }
    if (name.length == 0 || name.length > NAME_MAX)
        shorten(&name, topic);
    Path path = path_of("%s/%s", folder->path, buffer_text(&name));
    buffer_free(&name);
    return path;
}

bool folder_fail(Error *error, const char *action, const char *path)
{
    int cause = errno;
    bool is_config = cause == EACCES || cause == ENOTDIR || cause == ELOOP || cause == ENAMETOOLONG;
    const char *advice = "";
    if (is_config)
        advice = " Check --output, and this user's rights there.";
    else if (cause == ENOSPC || cause == EDQUOT)
        advice = " Make room there, and no change is lost.";
    else if (cause == EFBIG)
        advice = " Lower file.roll.bytes, and no change is lost.";
    else if (cause == ENOENT)
        advice = " Another instance may have taken over.";
    return FAIL(error, is_config ? ERROR_CONFIG : ERROR_TRANSIENT, "Cannot %s %s: %s.%s", action,
                path, strerror(cause), advice);
}

bool folder_close_file(int descriptor, bool is_done, const char *path, Error *error)
{
    if (!is_done)
        folder_fail(error, "write", path);
    /* A network file system may report a failed write only now. */
    if (descriptor >= 0 && close(descriptor) != 0 && is_done)
        return folder_fail(error, "write", path);
    return is_done;
}

bool folder_sync_path(const char *path, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return folder_close_file(descriptor, descriptor >= 0 && fsync(descriptor) == 0, path, error);
}

bool folder_sync_each(size_t count, const char *path, Error *error)
{
    return count > SINGLE_SYNCS_MAX || folder_sync_path(path, error);
}

bool folder_sync_all(const Folder *folder, size_t count, Error *error)
{
    return count <= SINGLE_SYNCS_MAX || syncfs(folder->descriptor) == 0 ||
           folder_fail(error, "write", folder->path);
}
