/* Text in any of the server's character sets, to UTF-8. iconv's tables differ from the server's in
 * places, so the server is asked, a page of characters at a time, and its answers are kept. */
#pragma once

#include "client.h"
#include "core/cell.h"

typedef struct Charset Charset;

typedef struct Charsets {
    MYSQL *client;
    Arena arena;
    Charset **by_collation;
    Error failure; /* of the connection; once it is set, no converted text may be trusted */
} Charsets;

/* Call charsets_free() whatever the result. */
bool charsets_load(Charsets *charsets, MYSQL *client, Error *error);
void charsets_free(Charsets *charsets);

static inline bool charsets_are_sound(const Charsets *charsets, Error *error)
{
    if (charsets->failure.kind != ERROR_NONE)
        *error = charsets->failure;
    return charsets->failure.kind == ERROR_NONE;
}

/* NULL for a collation that the server does not list. */
Charset *charsets_find(const Charsets *charsets, uint64_t collation);

bool charset_is_binary(const Charset *charset);
const char *charset_name(const Charset *charset);

/* In bytes. */
size_t charset_longest_character(const Charset *charset);

/* The cell is CELL_UNREADABLE where `text` is not valid in its set. It may point into `text`. */
void charset_convert(Charset *charset, Bytes text, Cell *cell, Arena *arena);
