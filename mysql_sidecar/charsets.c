#include "charsets.h"

#include "core/digits.h"
#include "core/utf8.h"
#include "cursor.h"
#include "runtime/system.h"

#include <stdlib.h>

enum { COLLATION_COUNT = 4096, PAGE_SIZE = 256, PAGES_MAX = 4096, CODE_POINT_MAX = 0x10ffff };

/* An entry of a page is a code point, or FIRST_PAGE plus the page that the next byte is looked up
 * in. */
enum { ENTRY_INVALID = CODE_POINT_MAX + 1, ENTRY_UNASKED, ENTRY_FIRST_PAGE };

typedef enum Form {
    FORM_TABLE,
    FORM_BINARY,
    FORM_UTF8,
    FORM_UTF16,
    FORM_UTF16_LE,
    FORM_UTF32
} Form;

struct Charset {
    Charsets *owner;
    const char *name;
    Form form;
    size_t longest; /* character, in bytes */
    uint32_t (*pages)[PAGE_SIZE];
    size_t page_count;
};

static Form form_of(const char *name)
{
    static const struct {
        const char *name;
        Form form;
    } forms[] = {{"binary", FORM_BINARY},    {"utf8", FORM_UTF8},  {"utf8mb3", FORM_UTF8},
                 {"utf8mb4", FORM_UTF8},     {"ucs2", FORM_UTF16}, {"utf16", FORM_UTF16},
                 {"utf16le", FORM_UTF16_LE}, {"utf32", FORM_UTF32}};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (strcmp(name, forms[i].name) == 0)
            return forms[i].form;
    return FORM_TABLE;
}

bool charsets_load(Charsets *charsets, MYSQL *client, Error *error)
{
    enum { MARIADB_10_10 = 101000 };
    *charsets = (Charsets){.client = client, .arena.allocator = HEAP};
    charsets->by_collation = ARENA_NEW(&charsets->arena, Charset *, COLLATION_COUNT);
    /* From 10.10, MariaDB has collations that get their number only together with a set. */
    const char *version = mysql_get_server_info(client);
    char *minor;
    long major = strtol(version + (strncmp(version, "5.5.5-", 6) == 0 ? 6 : 0), &minor, 10);
    bool has_shared_collations =
        client_is_mariadb(client) &&
        major * 10000 + strtol(minor + (*minor == '.'), NULL, 10) * 100 >= MARIADB_10_10;
    const char *query = arena_format(
        &charsets->arena,
        "SELECT ID, CHARACTER_SET_NAME, MAXLEN FROM information_schema.%s JOIN "
        "information_schema.CHARACTER_SETS USING (CHARACTER_SET_NAME) "
        "WHERE ID IS NOT NULL ORDER BY 2",
        has_shared_collations ? "COLLATION_CHARACTER_SET_APPLICABILITY" : "COLLATIONS");
    Rows rows;
    if (!client_query(client, &charsets->arena, "list the character sets", query, &rows, error))
        return false;
    Charset *charset = NULL;
    for (size_t i = 0; i < rows.count; i++) {
        const char *name = rows.cells[i][1];
        if (!charset || strcmp(charset->name, name) != 0) {
            charset = ARENA_NEW(&charsets->arena, Charset, 1);
            *charset = (Charset){.owner = charsets,
                                 .name = name,
                                 .form = form_of(name),
                                 .longest = strtoul(rows.cells[i][2], NULL, 10)};
        }
        unsigned long collation = strtoul(rows.cells[i][0], NULL, 10);
        if (collation < COLLATION_COUNT)
            charsets->by_collation[collation] = charset;
    }
    return true;
}

static void forget_pages(Charset *charset)
{
    free(charset->pages);
    charset->pages = NULL;
    charset->page_count = 0;
}

void charsets_free(Charsets *charsets)
{
    for (size_t i = 0; charsets->by_collation && i < COLLATION_COUNT; i++)
        if (charsets->by_collation[i])
            forget_pages(charsets->by_collation[i]);
    arena_free(&charsets->arena);
    charsets->by_collation = NULL;
}

Charset *charsets_find(const Charsets *charsets, uint64_t collation)
{
    return collation < COLLATION_COUNT ? charsets->by_collation[collation] : NULL;
}

const char *charset_name(const Charset *charset)
{
    return charset->name;
}

size_t charset_longest_character(const Charset *charset)
{
    return charset->longest;
}

bool charset_is_binary(const Charset *charset)
{
    return charset->form == FORM_BINARY;
}

/* Asks what `prefix` and each further byte make. A sequence that is no character may start one.
 * MySQL's eucjpms counts a lone first byte as a character, but converts it to nothing. */
static bool add_page(Charset *charset, Bytes prefix)
{
    static const char digits[] =
        "(SELECT '0' d UNION SELECT '1' UNION SELECT '2' UNION SELECT '3' UNION SELECT '4' UNION "
        "SELECT '5' UNION SELECT '6' UNION SELECT '7' UNION SELECT '8' "
        "UNION SELECT '9' UNION SELECT 'A' UNION SELECT 'B' UNION SELECT 'C' UNION SELECT 'D' "
        "UNION SELECT 'E' UNION SELECT 'F')";
    Arena arena = {.allocator = HEAP};
    const char *hex = bytes_to_hex(&arena, prefix);
    const char *text = arena_format(&arena, "CONVERT(UNHEX(CONCAT('%s', a.d, b.d)) USING `%s`)",
                                    hex, charset->name);
    const char *query =
        arena_format(&arena,
                     "SELECT CONCAT(a.d, b.d), HEX(CONVERT(%s USING utf32)) FROM %s a, %s b WHERE "
                     "HEX(%s) = UPPER(CONCAT('%s', a.d, b.d)) AND LENGTH(CONVERT(%s USING utf32)) "
                     "= 4 AND CHAR_LENGTH(%s) = 1",
                     text, digits, digits, text, hex, text, text);
    Rows rows;
    bool answered = client_query(charset->owner->client, &arena, "convert text", query, &rows,
                                 &charset->owner->failure);
    if (answered) {
        charset->pages =
            HEAP.resize(NULL, charset->pages, (charset->page_count + 1) * sizeof *charset->pages);
        uint32_t *page = charset->pages[charset->page_count++];
        for (size_t i = 0; i < PAGE_SIZE; i++)
            page[i] = prefix.length + 1 < charset->longest ? ENTRY_UNASKED : ENTRY_INVALID;
        for (size_t i = 0; i < rows.count; i++) {
            unsigned long code_point = rows.cells[i][1] ? strtoul(rows.cells[i][1], NULL, 16) : '?';
            page[strtoul(rows.cells[i][0], NULL, 16) % PAGE_SIZE] =
                code_point <= CODE_POINT_MAX ? (uint32_t)code_point : '?';
        }
    }
    arena_free(&arena);
    return answered;
}

/* Each takes one character from the front of the text. */
static uint32_t take_by_table(Charset *charset, Cursor *text)
{
    const char *start = text->rest.data;
    uint32_t entry = ENTRY_FIRST_PAGE;
    while (entry >= ENTRY_FIRST_PAGE && text->rest.length > 0) {
        size_t page = entry - ENTRY_FIRST_PAGE;
        unsigned byte = cursor_byte(text);
        if (charset->pages[page][byte] == ENTRY_UNASKED &&
            add_page(charset, (Bytes){start, (size_t)(text->rest.data - start)}))
            charset->pages[page][byte] = ENTRY_FIRST_PAGE + (uint32_t)charset->page_count - 1;
        entry = charset->pages[page][byte];
    }
    return entry;
}

static uint32_t take_utf16(Cursor *text, bool low_byte_first)
{
    uint64_t (*number)(Bytes) = low_byte_first ? bytes_little_endian : bytes_big_endian;
    uint32_t first = (uint32_t)number(cursor_take(text, 2));
    if ((first & 0xfc00) != 0xd800)
        return first;
    uint32_t second = (uint32_t)number(cursor_take(text, 2));
    return (second & 0xfc00) == 0xdc00 ? utf16_join(first, second) : ENTRY_INVALID;
}

static bool transcode(Charset *charset, Bytes stored, Bytes *utf8, Arena *arena)
{
    if (charset->page_count > PAGES_MAX)
        forget_pages(charset);
    if (charset->form == FORM_TABLE && charset->page_count == 0 &&
        !add_page(charset, (Bytes){"", 0}))
        return false;
    char *start = arena_take(arena, stored.length * 3);
    char *end = start;
    for (Cursor text = cursor_on(stored); text.rest.length > 0;) {
        uint32_t code_point = charset->form == FORM_TABLE ? take_by_table(charset, &text)
                              : charset->form == FORM_UTF32
                                  ? (uint32_t)bytes_big_endian(cursor_take(&text, 4))
                                  : take_utf16(&text, charset->form == FORM_UTF16_LE);
        /* No set spends a single byte on a character outside the basic plane. */
        bool fits = code_point <= (charset->longest > 1 ? CODE_POINT_MAX : 0xffff) &&
                    (code_point & ~0x7ffU) != 0xd800;
        if (text.failed || !fits)
            return false;
        end = utf8_encode(end, code_point);
    }
    *utf8 = (Bytes){start, (size_t)(end - start)};
    return true;
}

void charset_convert(Charset *charset, Bytes text, Cell *cell, Arena *arena)
{
    cell->state = CELL_VALUE;
    cell->bytes = text;
    bool as_it_is = charset->form == FORM_UTF8 || charset->form == FORM_BINARY;
    if (as_it_is ? !utf8_is_valid(text) : !transcode(charset, text, &cell->bytes, arena))
        *cell = (Cell){CELL_UNREADABLE,
                       .reason = "its text is not valid in its character set. Leave the column out "
                                 "with column.exclude.list, or set "
                                 "event.converting.failure.handling.mode=warn to send NULL"};
}
