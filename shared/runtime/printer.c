#include "runtime/printer.h"

#include "runtime/system.h"

#include <errno.h>
#include <unistd.h>

enum { FLUSH_SIZE = 64 * 1024 };

static void *open_route(void *context, const Route *route, Error *error)
{
    return line_route_new(&((Printer *)context)->lines, route, error);
}

static void close_route(void *route)
{
    line_route_delete(route);
}

static bool take_record(void *context, void *route, const Record *record, Error *error)
{
    Printer *printer = context;
    return line_writer_put(&printer->lines, route, record, &printer->pending, error);
}

void printer_init(Printer *printer, PrintStyle style)
{
    static const FrameHandler handler = {open_route, close_route, take_record};
    *printer = (Printer){
        .style = style,
        .walker = {.handler = style == PRINT_FRAMES ? NULL : &handler, .context = printer},
        .lines = line_writer_new(style == PRINT_READABLE),
        .pending.allocator = HEAP,
    };
}

void printer_free(Printer *printer)
{
    frame_walker_free(&printer->walker);
    line_writer_free(&printer->lines);
    buffer_free(&printer->pending);
}

static bool write_out(Printer *printer, Bytes bytes, Error *error)
{
    /* After a failed write, what follows it must never count as written. */
    if (!printer->write_errno && !write_fully(STDOUT_FILENO, bytes))
        printer->write_errno = errno;
    return !printer->write_errno ||
           FAIL(error, ERROR_TRANSIENT, "Cannot write to standard output: %s.",
                strerror(printer->write_errno));
}

bool printer_flush(Printer *printer, Error *error)
{
    bool written = write_out(printer, buffer_contents(&printer->pending), error);
    buffer_clear(&printer->pending);
    return written;
}

bool printer_put(Printer *printer, Bytes message, Error *error)
{
    if (!frame_walker_walk(&printer->walker, message, error))
        return false;
    if (printer->style == PRINT_FRAMES && message.length >= FLUSH_SIZE)
        return printer_flush(printer, error) && write_out(printer, message, error);
    if (printer->style == PRINT_FRAMES)
        buffer_put(&printer->pending, message);
    return printer->pending.length < FLUSH_SIZE || printer_flush(printer, error);
}

bool printer_put_record(Printer *printer, const LineRoute *route, const Record *record,
                        Error *error)
{
    return take_record(printer, (void *)route, record, error) &&
           (printer->pending.length < FLUSH_SIZE || printer_flush(printer, error));
}
