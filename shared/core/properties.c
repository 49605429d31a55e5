#include "core/properties.h"

#include "core/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

void properties_add(Arena *arena, Properties *properties, Property property)
{
    *ARENA_PUSH(arena, properties->items, properties->count) = property;
}

const char *properties_find(const Properties *properties, const char *name)
{
    const Property *found = NULL;
    for (size_t i = 0; i < properties->count; i++) {
        const Property *property = &properties->items[i];
        if (strcasecmp(property->name, name) == 0 && (!found || property->rank >= found->rank))
            found = property;
    }
    return found ? found->value : NULL;
}

int property_shown_length(const char *name)
{
    enum { SHOWN_MAX = 96 };
    int length = 0;
    while (length < SHOWN_MAX && name[length] &&
           (isalnum((unsigned char)name[length]) || strchr("._-", name[length])) &&
           !text_starts_with_any_case(name + length, "salt"))
        length++;
    return length;
}

size_t text_edit_distance(const char *a, const char *b)
{
    enum { NAME_COMPARED_MAX = 96 };
    size_t b_length = strnlen(b, NAME_COMPARED_MAX);
    size_t row[NAME_COMPARED_MAX + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < NAME_COMPARED_MAX && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replace =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            size_t insert_or_drop = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < insert_or_drop ? replace : insert_or_drop;
        }
    }
    return row[b_length];
}

void property_refuse_unknown(Error *error, const char *name, const char *nearest)
{
    int shown = property_shown_length(name);
    error_add(error, ERROR_CONFIG, "Unknown property \"%.*s%s\". The nearest known one is \"%s\".",
              shown, name, name[shown] ? "..." : "", nearest);
}

char *text_trimmed(Arena *arena, Bytes text)
{
    while (text.length > 0 && (unsigned char)text.data[text.length - 1] <= ' ')
        text.length--;
    for (; text.length > 0 && (unsigned char)*text.data <= ' '; text.length--)
        text.data++;
    return arena_copy(arena, text.data, text.length);
}

bool text_starts_with_any_case(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static const char **split(Arena *arena, const char *list, char separator, char escape,
                          size_t *count)
{
    const char **items = NULL;
    ByteBuffer item = {.allocator = arena->allocator};
    *count = 0;
    for (const char *at = list;; at++) {
        bool is_escaped = at[0] == escape && at[1] == separator;
        if (is_escaped || (*at != separator && *at != '\0')) {
            at += is_escaped;
            buffer_put_byte(&item, *at);
            continue;
        }
        const char *trimmed = text_trimmed(arena, buffer_contents(&item));
        if (*trimmed)
            *ARENA_PUSH(arena, items, *count) = trimmed;
        item.length = 0;
        if (*at == '\0')
            break;
    }
    buffer_free(&item);
    return items;
}

const char **text_split_list(Arena *arena, const char *list, size_t *count)
{
    return split(arena, list, ',', '\\', count);
}

const char **text_split_statements(Arena *arena, const char *list, size_t *count)
{
    return split(arena, list, ';', ';', count);
}

typedef struct Scanner {
    const char *at; /* in NUL-terminated text */
    int line;
} Scanner;

static bool at_line_end(const Scanner *scanner)
{
    return *scanner->at == '\0' || *scanner->at == '\n' || *scanner->at == '\r';
}

static void skip_blanks(Scanner *scanner)
{
    scanner->at += strspn(scanner->at, " \t\f");
}

static void skip_line_end(Scanner *scanner)
{
    if (*scanner->at == '\r')
        scanner->at++;
    if (*scanner->at == '\n')
        scanner->at++;
    scanner->line++;
}

static bool scan_unit(Scanner *scanner, uint32_t *unit)
{
    char digits[5] = "";
    if (strncmp(scanner->at, "\\u", 2) != 0 ||
        strspn(scanner->at + 2, "0123456789abcdefABCDEF") < 4)
        return false;
    memcpy(digits, scanner->at + 2, 4);
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    scanner->at += 6;
    return true;
}

static bool scan_unicode_escape(Scanner *scanner, ByteBuffer *out)
{
    uint32_t first;
    uint32_t second;
    if (!scan_unit(scanner, &first) || first == 0 || (first & 0xfc00) == 0xdc00)
        return false;
    if ((first & 0xfc00) == 0xd800) {
        if (!scan_unit(scanner, &second) || (second & 0xfc00) != 0xdc00)
            return false;
        first = utf16_join(first, second);
    }
    utf8_put(out, first);
    return true;
}

/* Up to the end of the logical line or an unescaped `stops` character. NULL after a bad escape. */
static const char *scan_text(Arena *arena, Scanner *scanner, const char *stops)
{
    static const char letters[] = "tnrf";
    ByteBuffer text = {.allocator = arena->allocator};
    bool valid = true;
    while (valid && !at_line_end(scanner) && !strchr(stops, *scanner->at)) {
        if (*scanner->at != '\\') {
            buffer_put_byte(&text, *scanner->at++);
        } else if (scanner->at[1] == 'u') {
            valid = scan_unicode_escape(scanner, &text);
        } else {
            scanner->at++;
            if (at_line_end(scanner)) {
                skip_line_end(scanner);
                skip_blanks(scanner);
                continue;
            }
            const char *letter = strchr(letters, *scanner->at);
            buffer_put_byte(&text, *(letter ? &"\t\n\r\f"[letter - letters] : scanner->at));
            scanner->at++;
        }
    }
    const char *result = buffer_move_to(&text, arena).data;
    return valid ? result : NULL;
}

bool properties_parse(Arena *arena, Bytes text, const char *origin, int rank,
                      Properties *properties, Error *error)
{
    for (Scanner scanner = {arena_copy(arena, text.data, text.length), 1}; *scanner.at;
         skip_line_end(&scanner)) {
        skip_blanks(&scanner);
        if (*scanner.at == '#' || *scanner.at == '!')
            scanner.at += strcspn(scanner.at, "\r\n");
        if (at_line_end(&scanner))
            continue;
        if (properties->count >= PROPERTIES_COUNT_MAX)
            return FAIL(error, ERROR_CONFIG,
                        "%s, line %d: a config may have at most %d properties.", origin,
                        scanner.line, PROPERTIES_COUNT_MAX);
        const char *name = scan_text(arena, &scanner, "=: \t\f");
        skip_blanks(&scanner);
        if (*scanner.at == '=' || *scanner.at == ':')
            scanner.at++;
        skip_blanks(&scanner);
        const char *value = name ? scan_text(arena, &scanner, "") : NULL;
        if (!value)
            return FAIL(error, ERROR_CONFIG,
                        "%s, line %d: \\u must be followed by the four hex digits of a character. "
                        "For a backslash, write \\\\.",
                        origin, scanner.line);
        properties_add(arena, properties, (Property){name, value, rank});
    }
    return true;
}

static void put_escaped(ByteBuffer *out, const char *text)
{
    for (Bytes rest = bytes_of_text(text); rest.length > 0;) {
        uint16_t units[2];
        int count = utf8_take_units(&rest, units);
        for (int i = 0; i < count; i++) {
            if (units[i] <= ' ' || units[i] > '~' || strchr("\\=:#!", units[i]))
                buffer_format(out, "\\u%04x", units[i]);
            else
                buffer_put_byte(out, (char)units[i]);
        }
    }
}

void properties_format(ByteBuffer *out, const Properties *properties)
{
    for (size_t i = 0; i < properties->count; i++) {
        put_escaped(out, properties->items[i].name);
        buffer_put_byte(out, '=');
        put_escaped(out, properties->items[i].value);
        buffer_put_byte(out, '\n');
    }
}
