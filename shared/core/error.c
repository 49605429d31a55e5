#include "core/error.h"

#include "core/utf8.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 3, 0))) static void write_at(Error *error, size_t offset,
                                                           const char *format, va_list arguments)
{
    size_t room = sizeof error->message - offset;
    if ((size_t)vsnprintf(error->message + offset, room, format, arguments) < room)
        return;
    size_t kept = utf8_valid_prefix((Bytes){error->message, sizeof error->message - sizeof "..."});
    memcpy(error->message + kept, "...", sizeof "...");
}

void error_set(Error *error, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_at(error, 0, format, arguments);
    va_end(arguments);
    error->kind = kind;
}

void error_add(Error *error, ErrorKind kind, const char *format, ...)
{
    size_t offset = error->kind == ERROR_NONE ? 0 : strlen(error->message);
    if (offset > 0 && offset + 1 < sizeof error->message)
        error->message[offset++] = '\n';
    va_list arguments;
    va_start(arguments, format);
    write_at(error, offset, format, arguments);
    va_end(arguments);
    error->kind = kind;
}

bool error_is_full(const Error *error)
{
    /* A cut falls between characters. */
    return error->kind != ERROR_NONE && strlen(error->message) + 4 >= sizeof error->message;
}
