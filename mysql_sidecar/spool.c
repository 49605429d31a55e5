#include "spool.h"

#include "runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MEMORY_MAX = 2 * 1024 * 1024, WAITING_MEMORY_MAX = 64 * 1024 };

/* /tmp is often memory. */
static const char *folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

static bool fail(Error *error)
{
    return FAIL(
        error, ERROR_TRANSIENT,
        "Cannot hold a large transaction in %s: %s. Set TMPDIR to a folder with room for it.",
        folder(), strerror(errno));
}

Spool spool_new(void)
{
    return (Spool){.buffer.allocator = HEAP, .file = -1};
}

void spool_free(Spool *spool)
{
    spool_truncate(spool, 0);
    buffer_free(&spool->buffer);
}

uint64_t spool_size(const Spool *spool)
{
    return spool->file_size + spool->buffer.length;
}

void spool_truncate(Spool *spool, uint64_t size)
{
    if (size < spool->file_size)
        spool->file_size = size;
    spool->buffer.length = size - spool->file_size;
    spool->read_at = 0;
    if (size > 0)
        return;
    buffer_clear(&spool->buffer);
    if (spool->file >= 0)
        close(spool->file);
    spool->file = -1;
}

static bool move_to_file(Spool *spool, Error *error)
{
    if (spool->file < 0) {
        ByteBuffer path = {.allocator = HEAP};
        buffer_format(&path, "%s/rowcast-XXXXXX", folder());
        spool->file = mkostemp(path.data, O_CLOEXEC);
        if (spool->file >= 0)
            unlink(path.data);
        buffer_free(&path);
    }
    if (spool->file < 0 || lseek(spool->file, (off_t)spool->file_size, SEEK_SET) < 0 ||
        !write_fully(spool->file, buffer_contents(&spool->buffer)))
        return fail(error);
    spool->file_size += spool->buffer.length;
    buffer_clear(&spool->buffer);
    return true;
}

bool spool_add(Spool *spool, const Event *event, void *table, Error *error)
{
    SpooledEvent header = {*event, table};
    buffer_put(&spool->buffer, (Bytes){(const char *)&header, sizeof header});
    buffer_put(&spool->buffer, event->body);
    return spool->buffer.length < MEMORY_MAX || move_to_file(spool, error);
}

bool spool_put_aside(Spool *spool, Error *error)
{
    ByteBuffer exact = {.allocator = HEAP};
    if (spool->buffer.length > WAITING_MEMORY_MAX && !move_to_file(spool, error))
        return false;
    buffer_put(&exact, buffer_contents(&spool->buffer));
    buffer_free(&spool->buffer);
    spool->buffer = exact;
    return true;
}

/* NULL on failure. */
static const char *take(Spool *spool, size_t count)
{
    spool->read_at += count;
    if (spool->file < 0)
        return spool->buffer.data + spool->read_at - count;
    char *room = buffer_reserve(&spool->buffer, count);
    errno = EIO;
    return pread(spool->file, room, count, (off_t)(spool->read_at - count)) == (ssize_t)count
               ? room
               : NULL;
}

bool spool_next(Spool *spool, SpooledEvent *next, bool *found, Error *error)
{
    if (spool->file >= 0 && spool->buffer.length > 0 && !move_to_file(spool, error))
        return false;
    *found = spool->read_at < spool_size(spool);
    if (!*found)
        return true;
    const char *header = take(spool, sizeof *next);
    if (!header)
        return fail(error);
    memcpy(next, header, sizeof *next);
    next->event.body.data = take(spool, next->event.body.length);
    return next->event.body.data || fail(error);
}
