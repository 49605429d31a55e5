#include "payload.h"

#include <zstd.h>

enum {
    FIELD_END = 0,
    FIELD_ALGORITHM = 2,
    ALGORITHM_ZSTD = 0,
    ALGORITHM_NONE = 255,
    EVENT_SIZE_AT = 9,
    GROWTH_STEP = 1024 * 1024
};

typedef struct Input {
    ZSTD_inBuffer bytes;
    bool is_compressed;
    size_t status;
} Input;

/* Until the buffer has `length` bytes. It grows with the data, not with what a header claims. */
static bool fill(PayloadReader *reader, Input *input, size_t length)
{
    ByteBuffer *buffer = &reader->buffer;
    while (buffer->length < length) {
        size_t wanted =
            length - buffer->length < GROWTH_STEP ? length - buffer->length : GROWTH_STEP;
        ZSTD_outBuffer output = {buffer_reserve(buffer, wanted), wanted, 0};
        size_t taken = input->bytes.pos;
        if (!input->is_compressed) {
            output.pos = wanted < input->bytes.size - taken ? wanted : input->bytes.size - taken;
            memcpy(output.dst, (const char *)input->bytes.src + taken, output.pos);
            input->bytes.pos += output.pos;
        } else if (ZSTD_isError(input->status =
                                    ZSTD_decompressStream(reader->zstd, &output, &input->bytes))) {
            return false;
        }
        if (output.pos == 0 && input->bytes.pos == taken)
            return false;
        buffer->length += output.pos;
    }
    return true;
}

bool payload_unpack(PayloadReader *reader, const Event *payload, InnerEventHandler *handle,
                    void *context, Error *error)
{
    Cursor cursor = cursor_on(payload->body);
    uint64_t algorithm = ALGORITHM_NONE;
    for (uint64_t field; (field = cursor_packed(&cursor)) != FIELD_END;) {
        Cursor value = cursor_on(cursor_packed_bytes(&cursor));
        if (field == FIELD_ALGORITHM)
            algorithm = cursor_packed(&value);
    }
    if (!reader->zstd)
        reader->zstd = ZSTD_createDCtx();
    if (cursor.failed || !reader->zstd ||
        (algorithm != ALGORITHM_ZSTD && algorithm != ALGORITHM_NONE))
        return MALFORMED(error, "a compressed transaction");
    ZSTD_DCtx_reset(reader->zstd, ZSTD_reset_session_only);

    Input input = {{cursor.rest.data, cursor.rest.length, 0}, algorithm == ALGORITHM_ZSTD, 0};
    for (buffer_clear(&reader->buffer); fill(reader, &input, EVENT_HEADER_SIZE);
         buffer_clear(&reader->buffer)) {
        uint64_t size = load_little_endian(reader->buffer.data + EVENT_SIZE_AT, 4);
        Event event;
        if (size > EVENT_SIZE_MAX)
            return FAIL(error, ERROR_PERMANENT,
                        "A compressed transaction in the binlog holds an event of more than the "
                        "limit of %d bytes, which no server writes.",
                        EVENT_SIZE_MAX);
        if (!fill(reader, &input, size) || !event_parse(buffer_contents(&reader->buffer), &event) ||
            event.type == EVENT_TRANSACTION_PAYLOAD)
            break;
        event.offset = payload->offset;
        if (!handle(context, &event, error))
            return false;
    }
    return (reader->buffer.length == 0 && !ZSTD_isError(input.status)) ||
           MALFORMED(error, "a compressed transaction");
}

void payload_reader_free(PayloadReader *reader)
{
    ZSTD_freeDCtx(reader->zstd);
    buffer_free(&reader->buffer);
}
