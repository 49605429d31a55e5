#include "event_bodies.h"

#include "core/digits.h"

#define ZLIB_CONST
#include <zlib.h>

static bool parse_mysql_start(Cursor *cursor, GroupStart *start)
{
    enum { TIME_SIZE = 7, ORIGINAL_FOLLOWS_BIT = 55 };
    cursor_take(cursor, 1);
    Bytes uuid = cursor_take(cursor, sizeof start->gtid.uuid);
    memcpy(start->gtid.uuid, uuid.data, uuid.length);
    start->gtid.number = cursor_number(cursor, 8);
    if (cursor->failed)
        return false;
    /* The logical clock and the commit times came with later releases. */
    cursor_take(cursor, 1 + 2 * 8);
    uint64_t micros = cursor_number(cursor, TIME_SIZE);
    start->commit_micros =
        (int64_t)(micros >> ORIGINAL_FOLLOWS_BIT ? cursor_number(cursor, TIME_SIZE) : micros);
    return true;
}

/* In MySQL's newer serialization, the low one bits of the first byte count the further bytes. */
static uint64_t take_variable(Cursor *cursor)
{
    unsigned first = cursor_byte(cursor);
    unsigned more = (unsigned)__builtin_ctz(~first);
    uint64_t rest = cursor_number(cursor, more);
    return more == 8 ? rest : rest << (7 - more) | first >> (more + 1);
}

/* Numbered fields, in order. */
static bool parse_tagged_start(Cursor *cursor, GroupStart *start)
{
    enum { PREAMBLE_FIELDS = 3, UUID = 1, NUMBER, TAG, IMMEDIATE_TIME = 6, ORIGINAL_TIME };
    for (int i = 0; i < PREAMBLE_FIELDS; i++)
        take_variable(cursor);
    for (uint64_t field;
         cursor->rest.length > 0 && (field = take_variable(cursor)) <= ORIGINAL_TIME;) {
        for (size_t i = 0; field == UUID && i < sizeof start->gtid.uuid; i++)
            start->gtid.uuid[i] = (unsigned char)take_variable(cursor);
        uint64_t value = field == UUID ? 0 : take_variable(cursor);
        if (field == NUMBER) {
            start->gtid.number = value >> 1;
        } else if (field == TAG) {
            if (value > GTID_TAG_MAX)
                return false;
            Bytes tag = cursor_take(cursor, value);
            memcpy(start->gtid.tag, tag.data, tag.length);
        } else if (field >= IMMEDIATE_TIME) {
            start->commit_micros = (int64_t)value;
        }
    }
    return !cursor->failed;
}

static bool parse_mariadb_start(Cursor *cursor, GroupStart *start)
{
    enum {
        STANDALONE = 1,
        HAS_COMMIT_ID = 2,
        XA_FLAGS = 64 | 128,
        STARTS_OR_ABANDONS_ALTER = 2 | 8
    };
    start->gtid.number = cursor_number(cursor, 8);
    start->gtid.domain = (uint32_t)cursor_number(cursor, 4);
    unsigned flags = cursor_byte(cursor);
    start->opens_transaction = !(flags & STANDALONE);
    if (cursor->failed)
        return false;
    cursor_take(cursor, flags & HAS_COMMIT_ID ? 8 : 0);
    start->is_unfinished_alter =
        !(flags & XA_FLAGS) && (cursor_byte(cursor) & STARTS_OR_ABANDONS_ALTER);
    return true;
}

bool group_start_parse(const Event *event, GroupStart *start)
{
    Cursor cursor = cursor_on(event->body);
    *start = (GroupStart){.has_gtid = event->type != EVENT_ANONYMOUS_GTID};
    if (event->type == EVENT_MARIADB_GTID) {
        start->gtid.server = event->server_id;
        return parse_mariadb_start(&cursor, start);
    }
    if (!start->has_gtid)
        return true;
    return (event->type == EVENT_TAGGED_GTID ? parse_tagged_start : parse_mysql_start)(&cursor,
                                                                                       start) &&
           start->gtid.number > 0;
}

/* The variables have no lengths, so reading stops at the first that is not needed. Both servers
 * write these first. */
static void parse_status(Cursor status, Query *query)
{
    enum { FLAGS = 0, SQL_MODE = 1, AUTO_INCREMENT = 3, CHARSETS = 4, CATALOG = 6 };
    while (status.rest.length > 0) {
        switch (cursor_byte(&status)) {
        case FLAGS:
        case AUTO_INCREMENT:
            cursor_take(&status, 4);
            break;
        case SQL_MODE:
            query->sql_mode = cursor_number(&status, 8);
            break;
        case CATALOG:
            cursor_take(&status, cursor_byte(&status));
            break;
        case CHARSETS:
            query->collation = (uint32_t)cursor_number(&status, 2);
            return;
        default:
            return;
        }
    }
}

bool query_parse(const Event *event, Arena *scratch, Query *query)
{
    enum { LOAD_DATA_HEADER_SIZE = 13 };
    Cursor cursor = cursor_on(event->body);
    *query = (Query){.thread = (uint32_t)cursor_number(&cursor, 4)};
    cursor_take(&cursor, 4);
    unsigned database_length = cursor_byte(&cursor);
    cursor_take(&cursor, 2);
    uint64_t status_length = cursor_number(&cursor, 2);
    cursor_take(&cursor, event->type == EVENT_EXECUTE_LOAD_QUERY ? LOAD_DATA_HEADER_SIZE : 0);
    parse_status(cursor_on(cursor_take(&cursor, status_length)), query);
    query->database = cursor_take(&cursor, database_length);
    cursor_take(&cursor, 1);
    query->text = cursor.rest;
    return !cursor.failed && (event->type != EVENT_QUERY_COMPRESSED ||
                              mariadb_inflate(cursor.rest, false, scratch, &query->text));
}

bool xa_prepare_parse(const Event *event, Arena *scratch, bool *is_one_phase, const char **xid)
{
    Cursor cursor = cursor_on(event->body);
    *is_one_phase = cursor_byte(&cursor) != 0;
    uint32_t format = (uint32_t)cursor_number(&cursor, 4);
    uint64_t global_length = cursor_number(&cursor, 4);
    uint64_t branch_length = cursor_number(&cursor, 4);
    const char *global = bytes_to_hex(scratch, cursor_take(&cursor, global_length));
    *xid = arena_format(scratch, "X'%s',X'%s',%u", global,
                        bytes_to_hex(scratch, cursor_take(&cursor, branch_length)), format);
    return !cursor.failed;
}

bool rows_kind_of(unsigned type, RowsKind *kind)
{
    static const unsigned firsts[] = {EVENT_WRITE_ROWS_V1, EVENT_WRITE_ROWS,
                                      EVENT_WRITE_ROWS_COMPRESSED_V1, EVENT_WRITE_ROWS_COMPRESSED};
    for (size_t i = 0; i < COUNT_OF(firsts); i++) {
        if (type - firsts[i] <= OPERATION_DELETE) {
            *kind = (RowsKind){(Operation)(type - firsts[i]), .has_extra_data = i % 2 != 0,
                               .is_compressed = i >= 2};
            return true;
        }
    }
    *kind = (RowsKind){OPERATION_UPDATE, .has_extra_data = true, .is_partial = true};
    return type == EVENT_PARTIAL_UPDATE_ROWS;
}

bool mariadb_inflate(Bytes compressed, bool may_be_raw, Arena *scratch, Bytes *plain)
{
    enum {
        METHOD_MASK = 0xf0,
        METHOD_ZLIB = 0x80,
        RAW = 8,
        LENGTH_SIZE_MASK = 7,
        ZLIB_RATIO_MAX = 1100
    };
    Cursor cursor = cursor_on(compressed);
    unsigned header = cursor_byte(&cursor);
    uint64_t length = bytes_big_endian(cursor_take(&cursor, header & LENGTH_SIZE_MASK));
    if (cursor.failed || (header & METHOD_MASK) != METHOD_ZLIB || length > EVENT_SIZE_MAX ||
        length > compressed.length * ZLIB_RATIO_MAX)
        return false;
    char *inflated = arena_take(scratch, length);
    *plain = (Bytes){inflated, length};
    z_stream stream = {.next_in = (const Bytef *)cursor.rest.data,
                       .avail_in = (uInt)cursor.rest.length,
                       .next_out = (Bytef *)inflated,
                       .avail_out = (uInt)length};
    if (inflateInit2(&stream, may_be_raw && (header & RAW) ? -MAX_WBITS : MAX_WBITS) != Z_OK)
        return false;
    bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return whole;
}

bool rows_parse(const Event *event, RowsKind kind, Arena *scratch, RowsBody *body)
{
    Cursor cursor = cursor_on(event->body);
    cursor_take(&cursor, TABLE_ID_SIZE + 2);
    if (kind.has_extra_data)
        cursor_take(&cursor, cursor_number(&cursor, 2) - 2);
    body->width = cursor_packed(&cursor);
    body->first = cursor_take(&cursor, (body->width + 7) / 8);
    body->second = kind.operation == OPERATION_UPDATE ? cursor_take(&cursor, (body->width + 7) / 8)
                                                      : body->first;
    body->rows = cursor;
    return !cursor.failed &&
           (!kind.is_compressed || mariadb_inflate(cursor.rest, false, scratch, &body->rows.rest));
}
