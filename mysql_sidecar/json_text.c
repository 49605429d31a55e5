#include "json_text.h"

#include "core/floating.h"

#include <ctype.h>
#include <stdlib.h>

static const char *copy_string(const char *at, const char *end, ByteBuffer *out)
{
    const char *start = at++;
    while (at < end && *at != '"') {
        bool is_code = end - at >= 6 && at[0] == '\\' && at[1] == 'u';
        at += *at == '\\' && end - at >= 2 ? 2 : 1;
        if (!is_code)
            continue;
        buffer_put(out, (Bytes){start, (size_t)(at - start)});
        for (start = at + 4; at < start; at++)
            buffer_put_byte(out, (char)toupper((unsigned char)*at));
    }
    at += at < end;
    buffer_put(out, (Bytes){start, (size_t)(at - start)});
    return at;
}

static size_t count_significant_digits(Bytes number)
{
    size_t count = 0;
    for (size_t i = 0, seen = 0; i < number.length && number.data[i] != 'E'; i++) {
        bool is_significant = number.data[i] >= '1' && number.data[i] <= '9';
        seen += is_significant || (seen > 0 && number.data[i] == '0');
        count = is_significant ? seen : count;
    }
    return count;
}

/* The text does not tell a double from a decimal. What a double would not print as is a decimal. */
static const char *copy_number(const char *at, ByteBuffer *out)
{
    Bytes number = {at, strspn(at, "-+.e0123456789")};
    const char *end = at + number.length;
    bool has_exponent = memchr(at, 'e', number.length) != NULL;
    bool is_padded = number.length > 2 && end[-1] == '0' && end[-2] != '.';
    char digits[FLOATING_TEXT_MAX];
    if (has_exponent || (memchr(at, '.', number.length) && !is_padded)) {
        Bytes real = {digits, (size_t)(floating_text_of_double(digits, strtod(at, NULL)) - digits)};
        if (has_exponent || count_significant_digits(real) == count_significant_digits(number))
            number = real;
    }
    buffer_put(out, number);
    return end;
}

Bytes json_text_tighten(Bytes text, Arena *arena)
{
    ByteBuffer out = {.allocator = arena->allocator};
    buffer_reserve(&out, text.length);
    for (const char *at = text.data, *end = at + text.length; at < end;) {
        if (*at == '"')
            at = copy_string(at, end, &out);
        else if (*at == '-' || isdigit((unsigned char)*at))
            at = copy_number(at, &out);
        else if (*at++ != ' ')
            buffer_put_byte(&out, at[-1]);
    }
    return buffer_move_to(&out, arena);
}
