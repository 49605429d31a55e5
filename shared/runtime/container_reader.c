/* avro-c's reader of containers parses the schema itself, and refuses some of ours. */
#include "runtime/container_reader.h"

#include "core/avro_binary.h"
#include "runtime/container.h"
#include "runtime/system.h"

#include <inttypes.h>

enum { MAGIC_SIZE = sizeof CONTAINER_MAGIC - 1, METADATA_COUNT_MAX = 1000 };

typedef struct Container {
    MessageReader *input;
    Printer *printer;
    Arena arena;
    Bytes format;
    Bytes codec;
    Route route;
    SyncMarker marker;
    LineRoute *lines;
} Container;

/* As the start of a block, the magic would be a negative count. */
bool container_comes_next(MessageReader *input)
{
    Bytes start = message_reader_peek(input, MAGIC_SIZE);
    return start.length >= MAGIC_SIZE && memcmp(start.data, CONTAINER_MAGIC, MAGIC_SIZE) == 0;
}

static bool take_size(MessageReader *input, size_t *size)
{
    Bytes start = message_reader_peek(input, AVRO_LONG_MAX);
    Bytes rest = start;
    int64_t number;
    if (!avro_take_long(&rest, &number) || number < 0 || number > MESSAGE_SIZE_MAX)
        return false;
    message_reader_skip(input, start.length - rest.length);
    *size = (size_t)number;
    return true;
}

/* The bytes are good until the input is next used. */
static bool take_fixed(MessageReader *input, size_t size, Bytes *bytes)
{
    Bytes start = message_reader_peek(input, size);
    if (start.length < size)
        return false;
    *bytes = (Bytes){start.data, size};
    message_reader_skip(input, size);
    return true;
}

static bool take_text(Container *file, Bytes *text)
{
    size_t size;
    if (!take_size(file->input, &size) || !take_fixed(file->input, size, text))
        return false;
    text->data = arena_copy(&file->arena, text->data, size);
    return true;
}

static bool take_metadatum(Container *file)
{
    Bytes name;
    Bytes value;
    if (!take_text(file, &name) || !take_text(file, &value))
        return false;
    if (bytes_equal(name, bytes_of_text(CONTAINER_FORMAT)))
        file->format = value;
    else if (bytes_equal(name, bytes_of_text(CONTAINER_CODEC)))
        file->codec = value;
    else if (bytes_equal(name, bytes_of_text(CONTAINER_TOPIC)))
        file->route.topic = value;
    else if (bytes_equal(name, bytes_of_text(CONTAINER_SCHEMA)))
        file->route.value.schema = value;
    return true;
}

static bool take_header(Container *file)
{
    message_reader_skip(file->input, MAGIC_SIZE);
    size_t count;
    int total = 0;
    do {
        if (!take_size(file->input, &count))
            return false;
        for (size_t i = 0; i < count; i++)
            if (++total > METADATA_COUNT_MAX || !take_metadatum(file))
                return false;
    } while (count > 0);
    Bytes marker;
    if (!take_fixed(file->input, sizeof file->marker, &marker))
        return false;
    memcpy(&file->marker, marker.data, marker.length);
    return file->route.value.schema.data != NULL;
}

static bool damaged(const Container *file, uint64_t offset, Error *error)
{
    return message_reader_check(file->input, error) &&
           FAIL(error, ERROR_PERMANENT, "%s is damaged or cut short after byte %" PRIu64 ".",
                file->input->name, offset);
}

static bool open_container(Container *file, Error *error)
{
    uint64_t offset = file->input->offset;
    if (!take_header(file))
        return damaged(file, offset, error);
    if (!file->format.data || !file->route.topic.data ||
        !bytes_equal(file->codec, bytes_of_text("null")))
        return FAIL(error, ERROR_CONFIG,
                    "%s is an Avro container file, but not as Rowcast writes them. Read it with "
                    "Avro's own tools.",
                    file->input->name);
    if (!bytes_equal(file->format, bytes_of_text(CONTAINER_FORMAT_VERSION)))
        return FAIL(error, ERROR_PERMANENT,
                    "%s is from a later release of Rowcast. Read it with that release.",
                    file->input->name);
    return (file->lines = line_route_new(&file->printer->lines, &file->route, error)) != NULL;
}

static bool print_block(Container *file, Error *error)
{
    uint64_t offset = file->input->offset;
    size_t count;
    size_t size;
    Bytes block;
    if (!take_size(file->input, &count) || count > CONTAINER_BLOCK_SIZE ||
        !take_size(file->input, &size) ||
        !take_fixed(file->input, size + sizeof file->marker, &block) ||
        memcmp(block.data + size, &file->marker, sizeof file->marker) != 0)
        return damaged(file, offset, error);
    block.length = size;
    for (; count > 0; count--) {
        Record record = {0};
        if (!line_route_take_value(file->lines, &block, &record.value))
            return damaged(file, offset, error);
        if (!printer_put_record(file->printer, file->lines, &record, error))
            return false;
    }
    return block.length == 0 || damaged(file, offset, error);
}

static bool print_container(MessageReader *input, Printer *printer, Error *error)
{
    Container file = {input, printer, .arena.allocator = HEAP};
    bool is_sound = open_container(&file, error);
    while (is_sound && message_reader_peek(input, 1).length > 0 && !container_comes_next(input))
        is_sound = print_block(&file, error);
    if (file.lines)
        line_route_delete(file.lines);
    arena_free(&file.arena);
    return is_sound;
}

bool container_print_all(MessageReader *input, Printer *printer, Error *error)
{
    while (container_comes_next(input))
        if (!print_container(input, printer, error))
            return false;
    return message_reader_check(input, error);
}
