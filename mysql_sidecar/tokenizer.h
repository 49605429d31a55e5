/* The words of a statement, in UTF-8. Comments are passed over, apart from those that the server
 * ran. */
#pragma once

#include "core/buffer.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_SYMBOL
} TokenKind;

typedef struct Token {
    TokenKind kind;
    Bytes text; /* as written, with any quotes */
} Token;

typedef struct Tokenizer {
    Token token; /* the current one */
    int depth;   /* of the parentheses that are open before it */
    const char *previous_end;
    const char *at;
    const char *end;
    uint64_t sql_mode;
    bool in_version_comment;
} Tokenizer;

/* Starts at the first token. */
Tokenizer tokenizer_on(Bytes text, uint64_t sql_mode);
void tokenizer_advance(Tokenizer *tokenizer);

/* Whether the token is one of `words`, which are keywords or symbols between spaces. */
bool token_is(Token token, const char *words);

/* Moves on if token_is(). */
bool tokenizer_accept(Tokenizer *tokenizer, const char *words);

/* A name or a string, without its quotes and escapes. It ends in an uncounted NUL. */
Bytes token_value(Arena *arena, Token token);
