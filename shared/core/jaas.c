#include "core/jaas.h"

#include <strings.h>

static const char SPACES[] = " \t\r\n\f";

/* A backslash before a space is what is left of a continued line that was pasted into JSON. */
static void skip_spaces_and_comments(const char **at)
{
    for (const char *end;; *at = end) {
        *at += strspn(*at, SPACES);
        if (strncmp(*at, "//", 2) == 0)
            end = *at + strcspn(*at, "\r\n");
        else if (strncmp(*at, "/*", 2) == 0 && (end = strstr(*at + 2, "*/")))
            end += 2;
        else if (**at == '\\' && strchr(SPACES, (*at)[1]))
            end = *at + 1;
        else
            return;
    }
}

static bool take_mark(const char **at, char mark)
{
    skip_spaces_and_comments(at);
    bool is_there = **at == mark;
    *at += is_there;
    return is_there;
}

static const char *take_word(Arena *arena, const char **at)
{
    static const char curly_quotes_start[] = "\xe2\x80";
    skip_spaces_and_comments(at);
    size_t length = strcspn(*at, " \t\r\n\f=;\"'\\{}");
    if (length == 0 || strncmp(*at, curly_quotes_start, strlen(curly_quotes_start)) == 0)
        return NULL;
    *at += length;
    return arena_copy(arena, *at - length, length);
}

/* As Java's StreamTokenizer reads it, where an octal escape is a character of Latin-1. */
static void take_escape(const char **at, ByteBuffer *text)
{
    static const char letters[] = "abfnrtv";
    size_t digits = strspn(*at, "01234567");
    size_t most = **at <= '3' ? 3 : 2;
    if (digits == 0) {
        const char *letter = strchr(letters, **at);
        buffer_put(text, (Bytes){letter ? &"\a\b\f\n\r\t\v"[letter - letters] : *at, 1});
        ++*at;
        return;
    }
    unsigned code = 0;
    for (size_t i = 0; i < digits && i < most; i++)
        code = code * 8 + (unsigned)(*(*at)++ - '0');
    if (code >= 0x80)
        buffer_put_byte(text, (char)(0xc0 | code >> 6));
    buffer_put_byte(text, (char)(code >= 0x80 ? 0x80 | (code & 0x3f) : code));
}

static const char *take_value(Arena *arena, const char **at)
{
    skip_spaces_and_comments(at);
    char quote = **at;
    if (quote != '"' && quote != '\'')
        return take_word(arena, at);
    ByteBuffer text = {.allocator = arena->allocator};
    for (++*at; **at != quote && !strchr("\r\n", **at);) {
        char next = *(*at)++;
        if (next == '\\' && **at)
            take_escape(at, &text);
        else
            buffer_put_byte(&text, next);
    }
    Bytes value = buffer_move_to(&text, arena);
    bool is_whole = **at == quote && strlen(value.data) == value.length;
    *at += is_whole;
    return is_whole ? value.data : NULL;
}

static bool is_flag(const char *word)
{
    static const char *const flags[] = {"required", "requisite", "sufficient", "optional"};
    for (size_t i = 0; word && i < COUNT_OF(flags); i++)
        if (strcasecmp(word, flags[i]) == 0)
            return true;
    return false;
}

/* Returns what should have stood at `at`, or NULL. */
static const char *take_entry(Arena *arena, const char **at, Jaas *jaas)
{
    if (!(jaas->module = take_word(arena, at)))
        return "a login module's class";
    if (!is_flag(take_word(arena, at)))
        return "the word required";
    while (!take_mark(at, ';') && **at) {
        const char *name = take_word(arena, at);
        if (!name || !take_mark(at, '='))
            return "NAME=";
        const char *value = take_value(arena, at);
        if (!value)
            return "a value in straight quotes, on one line,";
        properties_add(arena, &jaas->options, (Property){name, value, 0});
    }
    skip_spaces_and_comments(at);
    return **at ? "the end" : NULL;
}

bool jaas_parse(Arena *arena, const char *property, const char *text, Jaas *jaas, Error *error)
{
    *jaas = (Jaas){0};
    const char *at = text;
    const char *expected = take_entry(arena, &at, jaas);
    if (expected)
        error_add(error, ERROR_CONFIG,
                  "%s: %s is expected near byte %zu. Write one module, as in: "
                  "org.apache.kafka.common.security.plain.PlainLoginModule required "
                  "username=\"NAME\" password=\"SECRET\";",
                  property, expected, (size_t)(at - text) + 1);
    return !expected;
}
