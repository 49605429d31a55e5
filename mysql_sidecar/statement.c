#include "statement.h"

#include "tokenizer.h"

#include <ctype.h>

typedef struct Parser {
    Arena *arena;
    const StatementContext *context;
    Tokenizer words;
    Statement statement;
} Parser;

const char *table_name_key(Arena *arena, TableName name)
{
    return arena_format(arena, "%zu:%s.%s", strlen(name.database), name.database, name.table);
}

static void put_quoted(ByteBuffer *out, const char *name)
{
    buffer_put_byte(out, '`');
    for (; *name; name++)
        buffer_put(out, *name == '`' ? bytes_of_text("``") : (Bytes){name, 1});
    buffer_put_byte(out, '`');
}

const char *table_name_quoted(Arena *arena, TableName name)
{
    ByteBuffer text = {.allocator = arena->allocator};
    put_quoted(&text, name.database);
    buffer_put_byte(&text, '.');
    put_quoted(&text, name.table);
    return buffer_move_to(&text, arena).data;
}

static bool accept(Parser *parser, const char *words)
{
    return tokenizer_accept(&parser->words, words);
}

static bool at(const Parser *parser, const char *words)
{
    return token_is(parser->words.token, words);
}

static bool at_end(const Parser *parser)
{
    return parser->words.token.kind == TOKEN_END;
}

static bool at_name(const Parser *parser)
{
    return parser->words.token.kind == TOKEN_WORD || parser->words.token.kind == TOKEN_QUOTED_NAME;
}

static void skip(Parser *parser)
{
    tokenizer_advance(&parser->words);
}

static void skip_all(Parser *parser, const char *words)
{
    while (at(parser, words))
        skip(parser);
}

/* To the next of `words` outside any parentheses. */
static void skip_to(Parser *parser, const char *words)
{
    while (!at_end(parser) && !(parser->words.depth == 0 && at(parser, words)))
        skip(parser);
}

static bool accept_condition(Parser *parser)
{
    bool found = accept(parser, "IF");
    if (found)
        skip_all(parser, "NOT EXISTS");
    return found;
}

static const char *take_name(Parser *parser, bool folds_case)
{
    char *name = (char *)token_value(parser->arena, parser->words.token).data;
    for (char *letter = name; folds_case && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    skip(parser);
    return name;
}

static TableName take_table(Parser *parser)
{
    bool folds_case = parser->context->folds_case;
    accept(parser, ".");
    const char *first = take_name(parser, folds_case);
    if (!accept(parser, ".") || !at_name(parser))
        return (TableName){parser->context->database, first};
    return (TableName){first, take_name(parser, folds_case)};
}

static Target *add_target(Parser *parser, TableName name)
{
    Target *target =
        ARENA_PUSH(parser->arena, parser->statement.targets, parser->statement.target_count);
    *target = (Target){.name = name, .former = name};
    return target;
}

static void note_redefined(Parser *parser)
{
    Statement *statement = &parser->statement;
    accept(parser, "COLUMN");
    accept_condition(parser);
    if (at_name(parser)) {
        const char *column = take_name(parser, false);
        *ARENA_PUSH(parser->arena, statement->redefined_columns, statement->redefined_count) =
            column;
    }
}

static void parse_alteration(Parser *parser)
{
    bool discards = at(parser, "DROP TRUNCATE DISCARD IMPORT EXCHANGE CONVERT");
    bool redefines = at(parser, "MODIFY CHANGE ALTER DROP");
    bool renames = at(parser, "RENAME");
    skip(parser);
    if (discards && at(parser, "PARTITION TABLESPACE TABLE")) {
        parser->statement.moves_rows = true;
        skip_to(parser, "TABLE");
        if (accept(parser, "TABLE"))
            add_target(parser, take_table(parser));
    } else if (redefines || (renames && at(parser, "COLUMN"))) {
        note_redefined(parser);
    } else if (renames && !at(parser, "INDEX KEY")) {
        accept(parser, "TO AS =");
        parser->statement.targets[0].name = take_table(parser);
    }
}

static void parse_alter_table(Parser *parser)
{
    parser->statement.verb = VERB_ALTER_TABLE;
    accept_condition(parser);
    add_target(parser, take_table(parser));
    if (accept(parser, "WAIT"))
        skip(parser);
    accept(parser, "NOWAIT");
    do {
        parse_alteration(parser);
        skip_to(parser, ",");
    } while (accept(parser, ","));
}

static void parse_create_table(Parser *parser)
{
    parser->statement.verb = VERB_CREATE_TABLE;
    parser->statement.is_conditional = accept_condition(parser);
    add_target(parser, take_table(parser));
    /* In row format the server logs the definition alone, and then the rows. */
    for (; !at_end(parser); skip(parser))
        if (at(parser, "SELECT") || (parser->words.depth == 0 && at(parser, "TABLE VALUES")))
            parser->statement.moves_rows = true;
}

static void parse_table_list(Parser *parser, Verb verb)
{
    parser->statement.verb = verb;
    parser->statement.is_conditional = accept_condition(parser);
    do {
        const char *start = parser->words.token.text.data;
        Target *target = add_target(parser, take_table(parser));
        if (verb == VERB_RENAME_TABLE) {
            skip_to(parser, "TO");
            skip(parser);
            target->name = take_table(parser);
        }
        target->text = (Bytes){start, parser->words.previous_end > start
                                          ? (size_t)(parser->words.previous_end - start)
                                          : 0};
    } while (accept(parser, ","));
}

static void parse_index(Parser *parser, Verb verb)
{
    parser->statement.verb = verb;
    skip_to(parser, "ON");
    skip(parser);
    add_target(parser, take_table(parser));
}

static void parse_database(Parser *parser, Verb verb)
{
    parser->statement.verb = verb;
    accept_condition(parser);
    bool is_named = verb != VERB_ALTER_DATABASE ||
                    !at(parser, "DEFAULT CHARACTER CHAR CHARSET COLLATE ENCRYPTION READ COMMENT");
    add_target(parser, (TableName){is_named ? take_name(parser, parser->context->folds_case)
                                            : parser->context->database,
                                   ""});
}

/* Every name that stands where a table may. Taking an alias for one errs on the side of stopping.
 */
static void parse_table_references(Parser *parser, const char *last_word)
{
    bool expects_table = true;
    while (!at_end(parser) && !(parser->words.depth == 0 && at(parser, last_word))) {
        bool introduces =
            at(parser, "FROM JOIN STRAIGHT_JOIN USING ,") || (expects_table && at(parser, "("));
        if (expects_table && !introduces && at_name(parser))
            add_target(parser, take_table(parser));
        else
            skip(parser);
        expects_table = introduces;
    }
}

static void parse_write(Parser *parser)
{
    static const char modifiers[] = "LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE INTO";
    parser->statement.verb = VERB_WRITE;
    parser->statement.moves_rows = true;
    skip_to(parser, "INSERT REPLACE UPDATE DELETE LOAD");
    const char *last_word = at(parser, "UPDATE")   ? "SET"
                            : at(parser, "DELETE") ? "WHERE ORDER LIMIT"
                                                   : NULL;
    if (at(parser, "LOAD"))
        skip_to(parser, "TABLE");
    skip(parser);
    skip_all(parser, modifiers);
    if (last_word)
        parse_table_references(parser, last_word);
    else if (at_name(parser))
        add_target(parser, take_table(parser));
    if (parser->statement.target_count == 0)
        parser->statement.verb = VERB_CALL;
}

static void parse_definition(Parser *parser)
{
    bool creates = at(parser, "CREATE");
    bool alters = at(parser, "ALTER");
    skip(parser);
    skip_all(parser, "OR REPLACE ONLINE OFFLINE");
    /* It drops the rows that a new key makes duplicates. */
    bool ignores = accept(parser, "IGNORE");
    bool is_unique = accept(parser, "UNIQUE");
    skip_all(parser, "FULLTEXT SPATIAL VECTOR");
    if (accept(parser, "INDEX"))
        parse_index(parser, is_unique ? VERB_CREATE_UNIQUE_INDEX : VERB_OTHER_INDEX);
    else if (accept(parser, "DATABASE SCHEMA"))
        parse_database(parser, creates  ? VERB_CREATE_DATABASE
                               : alters ? VERB_ALTER_DATABASE
                                        : VERB_DROP_DATABASE);
    else if (!accept(parser, "TABLE TABLES"))
        return;
    else if (creates)
        parse_create_table(parser);
    else if (alters)
        parse_alter_table(parser);
    else
        parse_table_list(parser, VERB_DROP_TABLE);
    parser->statement.moves_rows = parser->statement.moves_rows || ignores;
}

static void parse_verb(Parser *parser)
{
    if (at(parser, "CREATE ALTER DROP")) {
        parse_definition(parser);
    } else if (accept(parser, "RENAME")) {
        if (accept(parser, "TABLE TABLES"))
            parse_table_list(parser, VERB_RENAME_TABLE);
    } else if (accept(parser, "TRUNCATE")) {
        accept(parser, "TABLE");
        parse_table_list(parser, VERB_TRUNCATE);
    } else if (at(parser, "INSERT REPLACE UPDATE DELETE LOAD WITH")) {
        parse_write(parser);
    } else if (at(parser, "SELECT DO CALL")) {
        parser->statement.verb = VERB_CALL;
        parser->statement.moves_rows = true;
    }
}

Statement statement_parse(Arena *arena, Bytes text, const StatementContext *context)
{
    Parser parser = {
        .arena = arena, .context = context, .words = tokenizer_on(text, context->sql_mode)};
    /* MariaDB's prefixes: SET STATEMENT a=b FOR …, and ANALYZE before a write, which runs it. */
    while (accept(&parser, "SET") && accept(&parser, "STATEMENT")) {
        skip_to(&parser, "FOR");
        skip(&parser);
    }
    if (accept(&parser, "ANALYZE"))
        skip_all(&parser, "FORMAT = JSON");

    /* Cutting into a version comment would leave half of it, so such a statement stays whole. */
    bool is_whole =
        memmem(text.data, text.length, "/*!", 3) || memmem(text.data, text.length, "/*M!", 4);
    const char *start = parser.words.token.text.data;
    parse_verb(&parser);
    skip_to(&parser, ";");
    const char *end = parser.words.previous_end;
    parser.statement.text = is_whole || end < start ? text : (Bytes){start, (size_t)(end - start)};
    return parser.statement;
}
