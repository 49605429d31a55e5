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

const char *name_quoted(Arena *arena, const char *name)
{
    ByteBuffer text = {.allocator = arena->allocator};
    buffer_put_byte(&text, '`');
    for (; *name; name++)
        buffer_put(&text, *name == '`' ? bytes_of_text("``") : (Bytes){name, 1});
    buffer_put_byte(&text, '`');
    return buffer_move_to(&text, arena).data;
}

const char *table_name_quoted(Arena *arena, TableName name)
{
    return arena_format(arena, "%s.%s", name_quoted(arena, name.database),
                        name_quoted(arena, name.table));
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

/* Whether the rest has one of `first`, and then one of `second` unless that is NULL. */
static bool has_phrase(const Parser *parser, const char *first, const char *second)
{
    for (Tokenizer words = parser->words; words.token.kind != TOKEN_END;)
        if (!tokenizer_accept(&words, first))
            tokenizer_advance(&words);
        else if (!second || token_is(words.token, second))
            return true;
    return false;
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

static void state_column(Parser *parser, StatedColumn column)
{
    *ARENA_PUSH(parser->arena, parser->statement.stated_columns, parser->statement.stated_count) =
        column;
}

static const char *take_unlogged_type(Parser *parser)
{
    if (at(parser, "UUID INET4 INET6"))
        return take_name(parser, true);
    if (at(parser, "BOOL BOOLEAN"))
        return "tinyint(1)";
    if (accept(parser, "TINYINT"))
        return accept(parser, "(") && accept(parser, "1") && accept(parser, ")") &&
                       !at(parser, "UNSIGNED ZEROFILL")
                   ? "tinyint(1)"
                   : NULL;
    if (!accept(parser, "FLOAT") || !accept(parser, "("))
        return NULL;
    skip(parser);
    return accept(parser, ",") ? "float(m,d)" : NULL;
}

static void parse_column(Parser *parser, const char *name)
{
    const char *type = take_unlogged_type(parser);
    if (type)
        state_column(parser, (StatedColumn){.name = name, .type = type});
}

/* One definition, or several in parentheses. */
static void parse_columns(Parser *parser)
{
    bool is_list = accept(parser, "(");
    do {
        if (at_name(parser) && !at(parser, "KEY INDEX UNIQUE CONSTRAINT SELECT"))
            parse_column(parser, take_name(parser, false));
        while (is_list && !at_end(parser) && parser->words.depth > 0 && !at(parser, "SELECT") &&
               !(parser->words.depth == 1 && at(parser, ",")))
            skip(parser);
    } while (is_list && parser->words.depth == 1 && accept(parser, ","));
}

static void parse_redefinition(Parser *parser, Token action)
{
    Statement *statement = &parser->statement;
    accept(parser, "COLUMN");
    accept_condition(parser);
    if (!at_name(parser))
        return;
    const char *name = take_name(parser, false);
    *ARENA_PUSH(parser->arena, statement->redefined_columns, statement->redefined_count) = name;
    if (token_is(action, "MODIFY CHANGE"))
        parse_column(parser, token_is(action, "CHANGE") ? take_name(parser, false) : name);
    else if (token_is(action, "ALTER"))
        state_column(parser, (StatedColumn){.name = name, .former = name});
    else if (token_is(action, "RENAME") && accept(parser, "TO"))
        state_column(parser, (StatedColumn){take_name(parser, false), name, true, NULL});
}

static void parse_alteration(Parser *parser)
{
    Token action = parser->words.token;
    skip(parser);
    if ((token_is(action, "DROP TRUNCATE EXCHANGE CONVERT") && at(parser, "PARTITION TABLE")) ||
        token_is(action, "DISCARD IMPORT")) {
        parser->statement.moves_rows = true;
        skip_to(parser, "TABLE");
        if (accept(parser, "TABLE"))
            add_target(parser, take_table(parser));
    } else if (token_is(action, "REORGANIZE")) {
        /* Rows whose value is in none of the new lists are dropped. */
        parser->statement.moves_rows = has_phrase(parser, "VALUES", "IN");
    } else if (token_is(action, "ADD")) {
        accept(parser, "COLUMN");
        accept_condition(parser);
        parse_columns(parser);
    } else if (token_is(action, "MODIFY CHANGE ALTER DROP") ||
               (token_is(action, "RENAME") && at(parser, "COLUMN"))) {
        parse_redefinition(parser, action);
    } else if (token_is(action, "RENAME") && !at(parser, "INDEX KEY")) {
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
    parser->statement.may_change_keys =
        has_phrase(parser, "INDEX KEY UNIQUE CONSTRAINT SERIAL DROP", NULL);
    if (has_phrase(parser, "SYSTEM", "VERSIONING"))
        parser->statement.versioning = has_phrase(parser, "ADD", "SYSTEM")    ? VERSIONING_ADDED
                                       : has_phrase(parser, "DROP", "SYSTEM") ? VERSIONING_DROPPED
                                                                              : VERSIONING_KEPT;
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
    parser->statement.moves_rows = has_phrase(parser, "SELECT", NULL);
    if (has_phrase(parser, "SYSTEM", "VERSIONING"))
        parser->statement.versioning = VERSIONING_ADDED;
    if (at(parser, "("))
        parse_columns(parser);
    skip_to(parser, "TABLE VALUES");
    parser->statement.moves_rows = parser->statement.moves_rows || !at_end(parser);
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
    parser->statement.may_change_keys = true;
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

/* It is logged only by a connection that logs statements, and those that follow do not say that
 * they mean this table and not a real one of its name. */
static void parse_temporary_table(Parser *parser)
{
    if (!accept(parser, "TABLE"))
        return;
    parser->statement.verb = VERB_WRITE;
    parser->statement.moves_rows = true;
    accept_condition(parser);
    add_target(parser, take_table(parser));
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
    if (creates && accept(parser, "TEMPORARY"))
        parse_temporary_table(parser);
    else if (accept(parser, "INDEX"))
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
