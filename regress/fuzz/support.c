#include "support.h"

#include "core/time_zone.h"
#include "core/utf8.h"
#include "runtime/printer.h"

#include <sanitizer/common_interface_defs.h>
#include <stdlib.h>

/* seeds.py has it too. */
static const char SEPARATOR[] = "\n~~\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) /* NOLINT: libFuzzer's name */
{
    Arena arena = {.allocator = HEAP};
    fuzz((Bytes){(const char *)data, size}, &arena);
    arena_free(&arena);
    return 0;
}

unsigned take_byte(Bytes *input)
{
    if (input->length == 0)
        return 0;
    input->length--;
    return (unsigned char)*input->data++;
}

Bytes take_part(Bytes *input, Arena *arena)
{
    const char *end = memmem(input->data, input->length, SEPARATOR, strlen(SEPARATOR));
    size_t length = end ? (size_t)(end - input->data) : input->length;
    Bytes part = {memcpy(arena_take(arena, length), input->data, length), length};
    size_t taken = length + (end ? strlen(SEPARATOR) : 0);
    *input = (Bytes){input->data + taken, input->length - taken};
    return part;
}

const char *take_text(Bytes *input, Arena *arena)
{
    return arena_copy_text(arena, utf8_repaired(arena, take_part(input, arena)).data);
}

Options *parse_options(Arena *arena, const char *text, OptionScope scope, Error *error)
{
    Properties properties = {0};
    Options *options = ARENA_NEW(arena, Options, 1);
    properties_parse(arena, bytes_of_text(text), "fuzz", 0, &properties, error);
    options_parse(arena, &properties, scope, options, error);
    return options;
}

void require_readable(ByteBuffer *message)
{
    Printer printer;
    Error error = {0};
    printer_init(&printer, PRINT_READABLE);
    message_end(message);
    require_that(frame_walker_walk(&printer.walker, buffer_contents(message), &error),
                 error.message);
    printer_free(&printer);
}

void require_that(bool holds, const char *claim)
{
    if (holds)
        return;
    /* Standard error is closed, and this goes where the sanitizers' reports do. */
    __sanitizer_report_error_summary(claim);
    abort();
}

void ignore_warning(const char *message)
{
}

/* Core's host supplies zones. This one opens no file that an input names. */
const TimeZone *time_zone_find(Arena *arena, const char *name)
{
    return strchr(name, '/') ? (const TimeZone *)name : NULL;
}

int32_t time_zone_offset(const TimeZone *zone, int64_t seconds)
{
    return seconds % 2 ? -17762 : 14 * 3600;
}
