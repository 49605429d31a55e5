#include "runtime/message_reader.h"

#include "runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { READ_SIZE = 256 * 1024, FALSE_MARKERS_MAX = 64 };

bool message_reader_open(MessageReader *reader, const char *path, Error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    *reader = (MessageReader){
        .descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC),
        .name = is_stdin ? "Standard input" : path,
        .buffer.allocator = HEAP,
    };
    return reader->descriptor >= 0 ||
           FAIL(error, ERROR_CONFIG, "Cannot read %s: %s.", path, strerror(errno));
}

void message_reader_close(MessageReader *reader)
{
    buffer_free(&reader->buffer);
    if (reader->descriptor != STDIN_FILENO)
        close(reader->descriptor);
}

static Bytes unread(const MessageReader *reader)
{
    return (Bytes){buffer_contents(&reader->buffer).data + reader->start,
                   reader->buffer.length - reader->start};
}

void message_reader_skip(MessageReader *reader, size_t count)
{
    reader->start += count;
    reader->offset += count;
}

/* False if the input ends before `count` bytes are unread. */
static bool have(MessageReader *reader, size_t count)
{
    ByteBuffer *buffer = &reader->buffer;
    while (unread(reader).length < count) {
        if (reader->start > 0) {
            buffer->length -= reader->start;
            memmove(buffer->data, buffer->data + reader->start, buffer->length);
            reader->start = 0;
        }
        ssize_t got = read(reader->descriptor, buffer_reserve(buffer, READ_SIZE), READ_SIZE);
        if (got < 0)
            reader->read_errno = errno;
        if (got <= 0)
            return false;
        buffer->length += (size_t)got;
    }
    return true;
}

Bytes message_reader_peek(MessageReader *reader, size_t count)
{
    have(reader, count);
    return unread(reader);
}

bool message_reader_check(const MessageReader *reader, Error *error)
{
    return !reader->read_errno || FAIL(error, ERROR_TRANSIENT, "Cannot read %s: %s.", reader->name,
                                       strerror(reader->read_errno));
}

/* `claimed` is how far the message says that it reaches. */
static bool at_whole_message(MessageReader *reader, size_t *claimed)
{
    size_t size = have(reader, MESSAGE_HEADER_SIZE) ? message_size(unread(reader).data) : 0;
    *claimed = size ? size : MESSAGE_HEADER_SIZE;
    return size && have(reader, size) && message_is_whole((Bytes){unread(reader).data, size});
}

/* Moves to the next marker that starts before `limit` in the input. */
static bool find_marker(MessageReader *reader, uint64_t limit)
{
    for (message_reader_skip(reader, 1);
         reader->offset < limit && have(reader, MESSAGE_MARKER_SIZE);
         message_reader_skip(reader, 1))
        if (memcmp(unread(reader).data, MESSAGE_MARKER, MESSAGE_MARKER_SIZE) == 0)
            return true;
    return false;
}

static bool explain_start(const MessageReader *reader, Error *error)
{
    Bytes start = unread(reader);
    if (start.length >= 4 && memcmp(start.data, "Obj\1", 4) == 0)
        return FAIL(error, ERROR_CONFIG, "%s is an Avro container file. Only cat reads those.",
                    reader->name);
    if (*start.data == '{')
        return FAIL(error, ERROR_CONFIG, "%s holds JSON lines already, not frames.", reader->name);
    return FAIL(error, ERROR_CONFIG, "%s does not hold Rowcast's frames.", reader->name);
}

/* A torn message is shorter than it claims, and the next whole one greets. All else is damage,
 * behind which confirmed changes may lie. */
static bool pass_torn_message(MessageReader *reader, size_t *size, Error *error)
{
    uint64_t began = reader->offset;
    bool input_ends = unread(reader).length < *size;
    if (began == 0 && *unread(reader).data != MESSAGE_MARKER[0])
        return explain_start(reader, error);

    Bytes start = unread(reader);
    bool is_too_large = start.length >= MESSAGE_HEADER_SIZE && !message_size(start.data) &&
                        memcmp(start.data, MESSAGE_MARKER, MESSAGE_MARKER_SIZE) == 0;
    bool found = find_marker(reader, began + *size);
    for (int tries = 0; found && !at_whole_message(reader, size); tries++)
        found = tries < FALSE_MARKERS_MAX && find_marker(reader, UINT64_MAX);
    Frame first;
    Bytes frames = found ? message_frames((Bytes){unread(reader).data, *size}) : (Bytes){NULL, 0};
    if (frame_take(&frames, &first) && first.kind == FRAME_GREETING) {
        log_line("%s: passed over a torn message at byte %" PRIu64 ", whose changes follow again.",
                 reader->name, began);
        return true;
    }
    if (!found && input_ends)
        return FAIL(error, ERROR_TRANSIENT,
                    "%s ends inside the message at byte %" PRIu64
                    ". If its writer was killed, the slot still has those changes.",
                    reader->name, began);
    return FAIL(error, ERROR_PERMANENT, "%s is damaged at byte %" PRIu64 "%s.", reader->name, began,
                is_too_large ? ": a message claims more than the limit of 513 MiB" : "");
}

bool message_reader_next(MessageReader *reader, Bytes *message, Error *error)
{
    *message = (Bytes){NULL, 0};
    while (have(reader, 1) && *unread(reader).data == '\n')
        message_reader_skip(reader, 1);
    size_t size = 0;
    bool found = unread(reader).length == 0 || at_whole_message(reader, &size) ||
                 pass_torn_message(reader, &size, error);
    if (!message_reader_check(reader, error))
        return false;
    if (found && size > 0) {
        *message = (Bytes){unread(reader).data, size};
        message_reader_skip(reader, size);
    }
    return found;
}

bool message_reader_is_drained(const MessageReader *reader)
{
    /* One byte is pg_recvlogical's newline. */
    return unread(reader).length <= 1;
}
