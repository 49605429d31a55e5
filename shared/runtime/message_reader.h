/* Finds the whole messages in a file or pipe. A writer that was killed leaves a torn one, and its
 * successor appends a greeting and sends again what was not confirmed. */
#pragma once

#include "core/frames.h"

/* `{descriptor, name, {.allocator = …}}` is a reader at the start. */
typedef struct MessageReader {
    int descriptor;
    const char *name;
    ByteBuffer buffer;
    size_t start;    /* of what is unread in the buffer */
    uint64_t offset; /* of the same, in the input */
    int read_errno;
} MessageReader;

/* The path "-" is standard input. */
bool message_reader_open(MessageReader *reader, const char *path, Error *error);
void message_reader_close(MessageReader *reader);

/* Gives missing bytes at the end of the input. The message is good until the next call. */
bool message_reader_next(MessageReader *reader, Bytes *message, Error *error);

/* Whether the next call would have to wait for input. */
bool message_reader_is_drained(const MessageReader *reader);

/* For input of another kind. Gives all that is unread: `count` bytes or more, unless it ends. */
Bytes message_reader_peek(MessageReader *reader, size_t count);
void message_reader_skip(MessageReader *reader, size_t count);

/* Whether all reading has worked. */
bool message_reader_check(const MessageReader *reader, Error *error);
