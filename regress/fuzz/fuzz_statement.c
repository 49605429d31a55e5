/* A byte of choices, then a statement. Or a column's type and default, or a set of GTIDs. */
#include "mysql_sidecar/declaration.h"
#include "mysql_sidecar/source_block.h"
#include "mysql_sidecar/tokenizer.h"
#include "stand_in_server.h"
#include "support.h"

enum { IS_MARIADB = 1, FOLDS_CASE = 2, ANSI_QUOTES = 4, NO_BACKSLASH_ESCAPES = 8 };
enum { IS_COLUMN = 16, IS_GTID_SET = 32 };

static bool lies_within(Bytes part, Bytes whole)
{
    return part.length == 0 || (part.length <= whole.length && part.data >= whole.data &&
                                part.data + part.length <= whole.data + whole.length);
}

static void try_statement(Bytes text, unsigned choices, Arena *arena)
{
    uint64_t sql_mode = (choices & ANSI_QUOTES) | (choices & NO_BACKSLASH_ESCAPES ? 1U << 20 : 0);
    for (Tokenizer words = tokenizer_on(text, sql_mode); words.token.kind != TOKEN_END;
         tokenizer_advance(&words)) {
        REQUIRE(words.token.text.length > 0 && lies_within(words.token.text, text));
        REQUIRE(token_value(arena, words.token).length <= words.token.text.length);
    }
    Statement statement =
        statement_parse(arena, text, &(StatementContext){"d", sql_mode, choices & FOLDS_CASE});
    REQUIRE(lies_within(statement.text, text));
    REQUIRE(statement.verb != VERB_TRUNCATE || statement.target_count > 0);
    for (size_t i = 0; i < statement.target_count; i++) {
        const Target *target = &statement.targets[i];
        REQUIRE(lies_within(target->text, text));
        REQUIRE(*table_name_quoted(arena, target->name) && *table_name_key(arena, target->former));
    }
}

/* As for a truncate, whose table is known only by its stored description. */
static void try_column(Bytes input, bool is_mariadb, Arena *arena)
{
    static Arena lasting;
    static const Options *options;
    Error error = {0};
    lasting.allocator = HEAP;
    if (!options)
        options = parse_options(&lasting, "column.propagate.source.type=.*", SCOPE_PLUGIN, &error);

    DescribedColumn column = {.name = "c", .type = take_text(&input, arena)};
    column.default_text = input.length > 0 ? take_text(&input, arena) : NULL;
    Description description = description_parse(
        arena, description_format(arena, &(Description){.columns = &column, .column_count = 1}));
    REQUIRE(declaration_of(arena, &description, (Dialect){is_mariadb, true}).column_count == 1);

    SourceLayout layout;
    source_block_lay_out(&layout, is_mariadb, false);
    Planner planner = planner_new(options, &layout.connector, "run");
    TableVersion *version = table_version_new(
        arena, &(VersionContext){&planner, stand_in_charsets(), is_mariadb}, (TableName){"d", "t"},
        declaration_as_map(arena, &description), &description, &error);
    REQUIRE(version ? plan_record(version->plan, RECORD_CREATE) != NULL : error.kind != ERROR_NONE);
}

static void try_gtids(const char *text, bool is_mariadb)
{
    GtidSet set = {.is_mariadb = is_mariadb};
    GtidSet again = set;
    ByteBuffer out = {.allocator = HEAP};
    if (gtid_set_parse(&set, text)) {
        gtid_set_format(&set, &out);
        REQUIRE(gtid_set_parse(&again, buffer_text(&out)));
        REQUIRE(gtid_set_covers(&set, &again) && gtid_set_reaches(&again, &set));
        gtid_set_encode(&set, &out);
    }
    buffer_free(&out);
    gtid_set_free(&set);
    gtid_set_free(&again);
}

void fuzz(Bytes input, Arena *arena)
{
    unsigned choices = take_byte(&input);
    if (choices & IS_COLUMN)
        try_column(input, choices & IS_MARIADB, arena);
    else if (choices & IS_GTID_SET)
        try_gtids(take_text(&input, arena), choices & IS_MARIADB);
    else
        try_statement(input, choices, arena);
}
