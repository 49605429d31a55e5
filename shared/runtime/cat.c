#include "runtime/cat.h"

#include "runtime/container_reader.h"
#include "runtime/message_reader.h"
#include "runtime/printer.h"
#include "runtime/system.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool print_messages(Printer *printer, MessageReader *reader, Error *error)
{
    Bytes message;
    while (message_reader_next(reader, &message, error)) {
        if (!message.data)
            return true;
        if (!printer_put(printer, message, error) ||
            (message_reader_is_drained(reader) && !printer_flush(printer, error)))
            break;
    }
    return false;
}

static bool print_file(Printer *printer, const char *path, Error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    MessageReader reader = {
        .descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC),
        .name = is_stdin ? "Standard input" : path,
        .buffer.allocator = HEAP,
    };
    if (reader.descriptor < 0)
        return FAIL(error, ERROR_CONFIG, "Cannot read %s: %s.", path, strerror(errno));
    bool done = container_comes_next(&reader) ? container_print_all(&reader, printer, error)
                                              : print_messages(printer, &reader, error);
    buffer_free(&reader.buffer);
    if (!is_stdin)
        close(reader.descriptor);
    return done;
}

/* One printer serves all files, since pg_recvlogical's rotation does not greet again. */
bool cat_files(const char *const *paths, size_t count, bool readable, Error *error)
{
    Printer printer;
    printer_init(&printer, readable ? PRINT_READABLE : PRINT_LINES);
    bool done = true;
    for (size_t i = 0; i < count && done; i++)
        done = print_file(&printer, paths[i], error);
    done = printer_flush(&printer, error) && done;
    printer_free(&printer);
    return done;
}
