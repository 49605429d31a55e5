/* A byte of choices, then a file for `cat`. Or a message's frames, which need no checksum. */
#include "runtime/cat.h"
#include "runtime/printer.h"
#include "support.h"

#include <sys/mman.h>
#include <unistd.h>

enum { IS_READABLE = 1, IS_FILE = 2 };

static bool print_file(Bytes contents, bool is_readable, Arena *arena, Error *error)
{
    int file = memfd_create("frames", 0);
    REQUIRE(write_fully(file, contents));
    const char *path = arena_format(arena, "/proc/self/fd/%d", file);
    bool printed = cat_files(&path, 1, is_readable, error);
    close(file);
    return printed;
}

static bool print_frames(Bytes frames, bool is_readable, Error *error)
{
    ByteBuffer message = {.allocator = HEAP};
    message_begin(&message);
    buffer_put(&message, frames);
    message_end(&message);
    Printer printer;
    printer_init(&printer, is_readable ? PRINT_READABLE : PRINT_LINES);
    bool printed = printer_put(&printer, buffer_contents(&message), error);
    printer_free(&printer);
    buffer_free(&message);
    return printed;
}

void fuzz(Bytes input, Arena *arena)
{
    unsigned choices = take_byte(&input);
    Error error = {0};
    bool printed = choices & IS_FILE ? print_file(input, choices & IS_READABLE, arena, &error)
                                     : print_frames(input, choices & IS_READABLE, &error);
    REQUIRE(printed || error.kind != ERROR_NONE);
}
