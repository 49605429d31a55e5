#include "event.h"

#include "core/checksum.h"
#include "event_bodies.h"

#include <inttypes.h>
#include <stdlib.h>

enum { CHECKSUM_SIZE = 4, CHECKSUM_CRC32 = 1, END_OFFSET_AT = 13, EVENT_FLAG_ARTIFICIAL = 0x20 };

uint64_t log_file_number(const char *file)
{
    const char *dot = strrchr(file, '.');
    return dot ? strtoull(dot + 1, NULL, 10) : 0;
}

int log_place_compare(const LogPlace *a, const LogPlace *b)
{
    if (strcmp(a->file, b->file) != 0)
        return log_file_number(a->file) < log_file_number(b->file) ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

bool event_parse(Bytes whole, Event *event)
{
    Cursor cursor = cursor_on(whole);
    event->seconds = (uint32_t)cursor_number(&cursor, 4);
    event->type = cursor_byte(&cursor);
    event->server_id = (uint32_t)cursor_number(&cursor, 4);
    uint64_t size = cursor_number(&cursor, 4);
    cursor_take(&cursor, 4);
    event->flags = (unsigned)cursor_number(&cursor, 2);
    event->offset = 0;
    event->is_damaged = false;
    event->body = cursor.rest;
    return !cursor.failed && size == whole.length;
}

uint32_t event_fingerprint(const Event *event)
{
    /* The server alters a format description as it sends it, and a payload may be huge. */
    size_t length = event->type == EVENT_FORMAT_DESCRIPTION ? 0
                    : event->body.length < 256              ? event->body.length
                                                            : 256;
    char parts[4 * 4];
    store_little_endian(parts, checksum_of((Bytes){event->body.data, length}), 4);
    store_little_endian(parts + 4, event->seconds, 4);
    store_little_endian(parts + 8, event->type, 4);
    store_little_endian(parts + 12, event->body.length, 4);
    return checksum_of((Bytes){parts, sizeof parts});
}

static bool strip_checksum(LogReader *reader, Bytes packet, Event *event, Error *error)
{
    /* A format description ends in the algorithm of its file, and always has room for a checksum.
     */
    bool describes = event->type == EVENT_FORMAT_DESCRIPTION;
    if (!describes && !reader->has_checksums)
        return true;
    if (event->body.length < CHECKSUM_SIZE + (size_t)describes)
        return MALFORMED(error, "an event");
    event->body.length -= CHECKSUM_SIZE;
    if (describes) {
        reader->has_checksums = event->body.data[event->body.length - 1] == CHECKSUM_CRC32;
        return true;
    }
    packet.length -= CHECKSUM_SIZE;
    event->is_damaged =
        checksum_of(packet) != load_little_endian(packet.data + packet.length, CHECKSUM_SIZE);
    return !event->is_damaged || rows_kind_of(event->type, &(RowsKind){0}) ||
           FAIL(error, ERROR_PERMANENT, "The event after %s:%" PRIu64 " " DAMAGED,
                reader->next.file, reader->next.offset);
}

static bool rotate(LogReader *reader, const Event *event, Error *error)
{
    Cursor cursor = cursor_on(event->body);
    reader->next.offset = cursor_number(&cursor, 8);
    if (cursor.failed || cursor.rest.length >= LOG_NAME_SIZE)
        return MALFORMED(error, "a rotation");
    memcpy(reader->next.file, cursor.rest.data, cursor.rest.length);
    reader->next.file[cursor.rest.length] = '\0';
    return true;
}

bool log_reader_take(LogReader *reader, Bytes packet, Event *event, Error *error)
{
    if (!event_parse(packet, event))
        return MALFORMED(error, "an event");
    if (!strip_checksum(reader, packet, event, error))
        return false;
    if (event->type == EVENT_ROTATE)
        return rotate(reader, event, error);

    uint32_t stated_end = (uint32_t)load_little_endian(packet.data + END_OFFSET_AT, 4);
    /* It tells how far the server has passed over transactions that the reader has. */
    int32_t skipped = (int32_t)(stated_end - (uint32_t)reader->next.offset);
    if (event->type == EVENT_HEARTBEAT && stated_end != 0 && skipped > 0 &&
        bytes_equal(event->body, bytes_of_text(reader->next.file)))
        reader->next.offset += (uint64_t)skipped;
    bool opens_file =
        event->type == EVENT_FORMAT_DESCRIPTION || event->type == EVENT_START_ENCRYPTION;
    if ((event->flags & EVENT_FLAG_ARTIFICIAL) || event->type == EVENT_HEARTBEAT ||
        event->type == EVENT_HEARTBEAT_V2 || (opens_file && stated_end == 0))
        return true;
    /* The header's offset wraps at 4 GB, and from MariaDB 11.4 is zero within a transaction. So we
     * count, and take from the header only how far the server has skipped ahead. */
    uint64_t end = reader->next.offset + packet.length;
    if (stated_end != 0)
        end += (uint32_t)(stated_end - (uint32_t)end);
    event->offset = end - packet.length;
    reader->next.offset = end;
    return true;
}
