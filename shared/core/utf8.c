#include "core/utf8.h"

/* Returns the character's length, or 0 if it is malformed. */
static size_t decode(Bytes text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > text.length)
        return 0;
    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

size_t ascii_prefix(Bytes text)
{
    size_t at = 0;
    for (uint64_t word; text.length - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        if (word & 0x8080808080808080)
            break;
    }
    while (at < text.length && (unsigned char)text.data[at] < 0x80)
        at++;
    return at;
}

size_t utf8_valid_prefix(Bytes text)
{
    size_t at = ascii_prefix(text);
    uint32_t code_point;
    for (size_t length;
         at < text.length &&
         (length = decode((Bytes){text.data + at, text.length - at}, &code_point)) > 0;)
        at += length + ascii_prefix((Bytes){text.data + at + length, text.length - at - length});
    return at;
}

Bytes utf8_repaired(Arena *arena, Bytes text)
{
    ByteBuffer repaired = {.allocator = arena->allocator};
    for (size_t valid; (valid = utf8_valid_prefix(text)) < text.length;) {
        buffer_put(&repaired, (Bytes){text.data, valid});
        utf8_put(&repaired, 0xfffd);
        text = (Bytes){text.data + valid + 1, text.length - valid - 1};
    }
    buffer_put(&repaired, text);
    return buffer_move_to(&repaired, arena);
}

int utf8_take_units(Bytes *text, uint16_t units[2])
{
    uint32_t code_point;
    size_t length = decode(*text, &code_point);
    if (length == 0) {
        code_point = 0xfffd;
        length = 1;
    }
    text->data += length;
    text->length -= length;
    if (code_point < 0x10000) {
        units[0] = (uint16_t)code_point;
        return 1;
    }
    units[0] = (uint16_t)(0xd800 + ((code_point - 0x10000) >> 10));
    units[1] = (uint16_t)(0xdc00 + (code_point & 0x3ff));
    return 2;
}

char *utf8_encode(char *out, uint32_t code_point)
{
    static const uint32_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    *out++ = (char)(lead[trailing] | code_point >> (6 * trailing));
    while (trailing-- > 0)
        *out++ = (char)(0x80 | (code_point >> (6 * trailing) & 0x3f));
    return out;
}

void utf8_put(ByteBuffer *out, uint32_t code_point)
{
    buffer_end_at(out, utf8_encode(buffer_reserve(out, 4), code_point));
}
