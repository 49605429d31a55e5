#include "runtime/cat.h"

#include "runtime/container_reader.h"
#include "runtime/message_reader.h"
#include "runtime/printer.h"
#include "runtime/system.h"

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
    MessageReader reader;
    if (!message_reader_open(&reader, path, error))
        return false;
    bool done = container_comes_next(&reader) ? container_print_all(&reader, printer, error)
                                              : print_messages(printer, &reader, error);
    message_reader_close(&reader);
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
