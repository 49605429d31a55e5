/* Settings as the user wrote them, before any is understood. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

enum { PROPERTIES_TEXT_MAX = 1024 * 1024, PROPERTIES_COUNT_MAX = 2000 };

typedef struct Property {
    const char *name;
    const char *value;
    int rank; /* of its origin: a flag outranks a config, which outranks a worker file */
} Property;

typedef struct Properties {
    Property *items;
    size_t count;
} Properties;

void properties_add(Arena *arena, Properties *properties, Property property);

/* The value of the highest rank, and of those the last, or NULL. Letter case does not matter. */
const char *properties_find(const Properties *properties, const char *name);

/* How much of a name a message may show. A salt is a secret, and so may be a line that lost its
 * key. */
int property_shown_length(const char *name);

void property_refuse_unknown(Error *error, const char *name, const char *nearest);

/* Java's .properties syntax, in UTF-8. Errors name `origin` and the line. */
bool properties_parse(Arena *arena, Bytes text, const char *origin, int rank,
                      Properties *properties, Error *error);

/* The same syntax, in ASCII alone, so that it passes through any database encoding. */
void properties_format(ByteBuffer *out, const Properties *properties);

/* Of their starts, if they are long. Letter case does not matter. */
size_t text_edit_distance(const char *a, const char *b);

char *text_trimmed(Arena *arena, Bytes text);
bool text_starts_with_any_case(const char *text, const char *prefix);

/* Splits at commas, trims, and leaves out empty items. `\,` is a comma within an item. */
const char **text_split_list(Arena *arena, const char *list, size_t *count);

/* The same at semicolons, where `;;` is one within an item. */
const char **text_split_statements(Arena *arena, const char *list, size_t *count);
