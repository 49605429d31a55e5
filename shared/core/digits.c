#include "core/digits.h"

#include <stdlib.h>

const uint64_t POWERS_OF_TEN[20] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

#define PAIRS_OF(tens) \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char DIGIT_PAIRS[] = PAIRS_OF("0") PAIRS_OF("1") PAIRS_OF("2") PAIRS_OF("3")
    PAIRS_OF("4") PAIRS_OF("5") PAIRS_OF("6") PAIRS_OF("7") PAIRS_OF("8") PAIRS_OF("9");

static void put_pair(char *out, uint32_t pair)
{
    memcpy(out, DIGIT_PAIRS + (size_t)pair * 2, 2);
}

char *digits_padded(char *out, uint64_t value, int width)
{
    char *end = out + width;
    /* Eight at a time, so that the divisions within a group do not wait for each other. */
    for (; width >= 8; width -= 8, value /= 100000000) {
        uint32_t high = (uint32_t)(value % 100000000) / 10000;
        uint32_t low = (uint32_t)(value % 100000000) % 10000;
        put_pair(out + width - 8, high / 100);
        put_pair(out + width - 6, high % 100);
        put_pair(out + width - 4, low / 100);
        put_pair(out + width - 2, low % 100);
    }
    for (; width >= 2; width -= 2, value /= 100)
        put_pair(out + width - 2, (uint32_t)(value % 100));
    if (width > 0)
        *out = (char)('0' + value % 10);
    return end;
}

char *digits_of_unsigned(char *out, uint64_t value)
{
    /* 1233/4096 is just below log10(2), so the guess is right or one short. */
    int guess = (64 - __builtin_clzll(value | 1)) * 1233 / 4096;
    return digits_padded(out, value, guess + ((value | 1) >= POWERS_OF_TEN[guess]));
}

char *digits_of_signed(char *out, int64_t value)
{
    if (value >= 0)
        return digits_of_unsigned(out, (uint64_t)value);
    *out = '-';
    return digits_of_unsigned(out + 1, -(uint64_t)value);
}

#define HEX_PAIRS_OF(high) PAIRS_OF(high) high "a" high "b" high "c" high "d" high "e" high "f"

char *digits_hex(char *out, Bytes bytes)
{
    static const char pairs[] = HEX_PAIRS_OF("0") HEX_PAIRS_OF("1") HEX_PAIRS_OF("2")
        HEX_PAIRS_OF("3") HEX_PAIRS_OF("4") HEX_PAIRS_OF("5") HEX_PAIRS_OF("6") HEX_PAIRS_OF("7")
            HEX_PAIRS_OF("8") HEX_PAIRS_OF("9") HEX_PAIRS_OF("a") HEX_PAIRS_OF("b")
                HEX_PAIRS_OF("c") HEX_PAIRS_OF("d") HEX_PAIRS_OF("e") HEX_PAIRS_OF("f");
    for (size_t i = 0; i < bytes.length; i++, out += 2)
        memcpy(out, pairs + (size_t)(unsigned char)bytes.data[i] * 2, 2);
    return out;
}

const char *bytes_to_hex(Arena *arena, Bytes bytes)
{
    char *text = ARENA_NEW(arena, char, bytes.length * 2 + 1);
    digits_hex(text, bytes);
    return text;
}

bool bytes_from_hex(Arena *arena, const char *hex, Bytes *bytes)
{
    size_t digit_count = strlen(hex);
    if (digit_count % 2 != 0 || strspn(hex, "0123456789abcdefABCDEF") != digit_count)
        return false;
    char *data = ARENA_NEW(arena, char, digit_count / 2 + 1);
    for (size_t i = 0; i < digit_count; i += 2)
        data[i / 2] = (char)strtol((char[]){hex[i], hex[i + 1], '\0'}, NULL, 16);
    *bytes = (Bytes){data, digit_count / 2};
    return true;
}

char *digits_uuid(char *out, const unsigned char uuid[16])
{
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        out = digits_hex(out, (Bytes){(const char *)uuid + i, 1});
    }
    return out;
}

char *digits_versioned_uuid(char *out, unsigned char uuid[16], int version)
{
    uuid[6] = (unsigned char)((uuid[6] & 0x0f) | version << 4);
    uuid[8] = (uuid[8] & 0x3f) | 0x80;
    return digits_uuid(out, uuid);
}

#define BASE64_SHARED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

char *digits_base64(char *out, Bytes bytes, bool url_safe)
{
    const char *alphabet = url_safe ? BASE64_SHARED "-_" : BASE64_SHARED "+/";
    const unsigned char *in = (const unsigned char *)bytes.data;
    for (size_t at = 0; at < bytes.length; at += 3) {
        size_t left = bytes.length - at;
        uint32_t group = (uint32_t)in[at] << 16 | (left > 1 ? (uint32_t)in[at + 1] << 8 : 0) |
                         (left > 2 ? in[at + 2] : 0);
        *out++ = alphabet[group >> 18];
        *out++ = alphabet[group >> 12 & 63];
        *out++ = (char)(left > 1 ? alphabet[group >> 6 & 63] : '=');
        *out++ = (char)(left > 2 ? alphabet[group & 63] : '=');
    }
    return out;
}
