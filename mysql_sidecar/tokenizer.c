#include "tokenizer.h"

#include <ctype.h>
#include <strings.h>

enum { MODE_ANSI_QUOTES = 1 << 2, MODE_NO_BACKSLASH_ESCAPES = 1 << 20 };

static bool starts_with(const Tokenizer *tokenizer, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(tokenizer->end - tokenizer->at) >= length &&
           memcmp(tokenizer->at, text, length) == 0;
}

static void skip_past(Tokenizer *tokenizer, const char *text)
{
    const char *found =
        memmem(tokenizer->at, (size_t)(tokenizer->end - tokenizer->at), text, strlen(text));
    tokenizer->at = found ? found + strlen(text) : tokenizer->end;
}

static bool at_line_comment(const Tokenizer *tokenizer)
{
    return *tokenizer->at == '#' ||
           (starts_with(tokenizer, "--") &&
            (tokenizer->at + 2 == tokenizer->end || (unsigned char)tokenizer->at[2] <= ' '));
}

/* A server logs a version comment that it did not run as a plain comment. */
static void skip_blanks(Tokenizer *tokenizer)
{
    while (tokenizer->at < tokenizer->end) {
        if ((unsigned char)*tokenizer->at <= ' ') {
            tokenizer->at++;
        } else if (at_line_comment(tokenizer)) {
            skip_past(tokenizer, "\n");
        } else if (starts_with(tokenizer, "/*!") || starts_with(tokenizer, "/*M!")) {
            skip_past(tokenizer, "!");
            while (tokenizer->at < tokenizer->end && isdigit((unsigned char)*tokenizer->at))
                tokenizer->at++;
            tokenizer->in_version_comment = true;
        } else if (starts_with(tokenizer, "/*")) {
            tokenizer->at += 2;
            skip_past(tokenizer, "*/");
        } else if (tokenizer->in_version_comment && starts_with(tokenizer, "*/")) {
            tokenizer->at += 2;
            tokenizer->in_version_comment = false;
        } else {
            return;
        }
    }
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           (unsigned char)character >= 0x80;
}

static TokenKind skip_quoted(Tokenizer *tokenizer)
{
    char quote = *tokenizer->at++;
    bool is_name = quote == '`' || (quote == '"' && (tokenizer->sql_mode & MODE_ANSI_QUOTES));
    bool has_escapes = !is_name && !(tokenizer->sql_mode & MODE_NO_BACKSLASH_ESCAPES);
    while (tokenizer->at < tokenizer->end) {
        char character = *tokenizer->at++;
        bool more = tokenizer->at < tokenizer->end;
        if (more &&
            ((character == '\\' && has_escapes) || (character == quote && *tokenizer->at == quote)))
            tokenizer->at++;
        else if (character == quote)
            break;
    }
    return is_name ? TOKEN_QUOTED_NAME : TOKEN_STRING;
}

void tokenizer_advance(Tokenizer *tokenizer)
{
    tokenizer->depth += token_is(tokenizer->token, "(") - token_is(tokenizer->token, ")");
    tokenizer->previous_end = tokenizer->at;
    skip_blanks(tokenizer);
    const char *start = tokenizer->at;
    TokenKind kind = TOKEN_SYMBOL;
    if (start == tokenizer->end) {
        kind = TOKEN_END;
    } else if (*start == '`' || *start == '"' || *start == '\'') {
        kind = skip_quoted(tokenizer);
    } else if (is_word_character(*start)) {
        kind = TOKEN_WORD;
        while (tokenizer->at < tokenizer->end && is_word_character(*tokenizer->at))
            tokenizer->at++;
    } else {
        tokenizer->at++;
    }
    tokenizer->token = (Token){kind, {start, (size_t)(tokenizer->at - start)}};
}

Tokenizer tokenizer_on(Bytes text, uint64_t sql_mode)
{
    Tokenizer tokenizer = {.at = text.data, .end = text.data + text.length, .sql_mode = sql_mode};
    tokenizer_advance(&tokenizer);
    return tokenizer;
}

bool token_is(Token token, const char *words)
{
    if (token.kind != TOKEN_WORD && token.kind != TOKEN_SYMBOL)
        return false;
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == token.text.length && strncasecmp(words, token.text.data, length) == 0)
            return true;
    }
    return false;
}

bool tokenizer_accept(Tokenizer *tokenizer, const char *words)
{
    bool found = token_is(tokenizer->token, words);
    if (found)
        tokenizer_advance(tokenizer);
    return found;
}

Bytes token_value(Arena *arena, Token token)
{
    static const char letters[] = "0bnrtZ";
    Bytes text = token.text;
    char *value = arena_copy(arena, text.data, text.length);
    if (token.kind != TOKEN_QUOTED_NAME && token.kind != TOKEN_STRING)
        return (Bytes){value, text.length};
    size_t length = 0;
    for (size_t i = 1; i + 1 < text.length; i++) {
        bool escaped = token.kind == TOKEN_STRING && text.data[i] == '\\';
        i += escaped || text.data[i] == text.data[0];
        const char *letter = escaped && text.data[i] ? strchr(letters, text.data[i]) : NULL;
        value[length++] = *(letter ? &"\0\b\n\r\t\x1a"[letter - letters] : &text.data[i]);
    }
    value[length] = '\0';
    return (Bytes){value, length};
}
