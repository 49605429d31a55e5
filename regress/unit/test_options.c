#include "support.h"

#include "core/avro_names.h"
#include "core/names.h"
#include "core/option_table.h"
#include "core/selection.h"

static Properties parse(const char *text)
{
    Properties properties = {0};
    Error error;
    assert_true(properties_parse(&test_arena, bytes_of_text(text), "test", 0, &properties, &error));
    return properties;
}

static void properties_follow_the_syntax_of_java(void **state)
{
    Properties properties = parse("# note\r\n! note \\\n a = 1\rb:2\nc 3\n d\\ e\\=f = x,\\\r\n   "
                                  "y\ng\nh=\\u00e9\\ud83d\\udea2\\t\\.\\\\\ni=\\");
    static const char *const expected[][2] = {{"a", "1"},       {"b", "2"}, {"c", "3"},
                                              {"d e=f", "x,y"}, {"g", ""},  {"h", "é🚢\t.\\"},
                                              {"i", ""}};
    assert_int_equal(properties.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(properties.items[i].name, expected[i][0]);
        assert_string_equal(properties.items[i].value, expected[i][1]);
    }

    ByteBuffer text = {.allocator = HEAP};
    properties_format(&text, &properties);
    Properties again = parse(buffer_move_to(&text, &test_arena).data);
    assert_int_equal(again.count, properties.count);
    for (size_t i = 0; i < again.count; i++)
        assert_string_equal(properties_find(&again, expected[i][0]), expected[i][1]);
}

static void a_bad_escape_names_its_line(void **state)
{
    static const char *const texts[] = {"a=1\nb=C:\\users", "a=1\r\nb=\\ud83d", "\nb\\u0000=1"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        Error error;
        try_options(texts[i], SCOPE_PLUGIN, &error);
        assert_contains(error.message, "line 2");
    }
}

static void every_declared_default_is_valid(void **state)
{
    options_of("defaults=debezium");
    for (size_t i = 0; i < OPTION_SPEC_COUNT; i++) {
        assert_true(OPTION_SPECS[i].kind == OPTION_HEADING || OPTION_SPECS[i].help);
        for (size_t j = 0; j < i; j++)
            for (OptionScope scope = SCOPE_POSTGRESQL; scope <= SCOPE_MYSQL; scope++)
                if (option_applies(OPTION_SPECS[i].flags | OPTION_SPECS[j].flags, scope))
                    assert_string_not_equal(OPTION_SPECS[i].name, OPTION_SPECS[j].name);
    }
}

static void defaults_are_safe_unless_debeziums_are_asked_for(void **state)
{
    Options *safe = options_of("");
    assert_true(safe->converting_failure_mode == FAILURE_FAIL && safe->include_unknown_types &&
                !safe->value.null_becomes_default);
    assert_false(options_skip(safe, OPERATION_TRUNCATE));
    Options *theirs = options_of("include.unknown.datatypes=true\ndefaults=debezium");
    assert_true(theirs->converting_failure_mode == FAILURE_WARN && theirs->include_unknown_types &&
                theirs->value.null_becomes_default);
    assert_true(options_skip(theirs, OPERATION_TRUNCATE));
}

static void spelling_does_not_matter(void **state)
{
    Options *options =
        options_of("Decimal.Handling.Mode = STRING \ndatabase.server.name=old\nskipped.operations= "
                   "D , t,\nvalue.converter=jsonconverter");
    assert_int_equal(options->decimal_mode, DECIMAL_STRING);
    assert_string_equal(options->topic_prefix, "old");
    assert_int_equal(options->skipped_operations, 1 << OPERATION_DELETE | 1 << OPERATION_TRUNCATE);
    assert_true(options->value.encoding == ENCODING_JSON && options->value.schemas_enable);
    assert_false(options_of("format=json")->value.schemas_enable);
}

static void all_mistakes_come_in_one_report(void **state)
{
    Error error;
    try_options(
        "table.includ.list=a\ndatabase.port=70000\ndecimal.handling.mode=exact\ntransforms="
        "unwrap\ncolumn.exclude.list=*.x\n"
        "topic.prefix=a\ndatabase.server.name=b\nschema.include.list=a\nschema.exclude.list=b",
        SCOPE_POSTGRESQL, &error);
    static const char *const parts[] = {"\"table.include.list\"",
                                        "65535",
                                        "precise double string",
                                        "transforms.unwrap.type is required",
                                        "regular expression",
                                        "different values",
                                        "cannot both",
                                        "database.hostname is required"};
    assert_int_equal(error.kind, ERROR_CONFIG);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(error.message, parts[i]);
}

static void only_shaping_options_reach_the_plugin(void **state)
{
    Error error;
    Options *options = try_options("database.password=hunter2\nvalue.converter.schema.registry.url="
                                   "http://u:hunter2@h\ntable.whitelist=a.b",
                                   SCOPE_POSTGRESQL, &error);
    assert_int_equal(options->shaping.count, 1);
    assert_string_equal(options->shaping.items[0].name, "table.include.list");
    try_options("database.password=hunter2", SCOPE_PLUGIN, &error);
    assert_contains(error.message, "database.password");
    assert_null(strstr(error.message, "hunter2"));
}

static void patterns_match_whole_names_in_any_case(void **state)
{
    Options *options = options_of("table.include.list=public.a, PUBLIC.b{1\\\\,2}|x.y");
    Error error;
    assert_int_equal(selection_has_table(options, "public", "A", &test_arena, &error), MATCH_YES);
    assert_int_equal(selection_has_table(options, "public", "ab", &test_arena, &error), MATCH_NO);
    assert_int_equal(selection_has_table(options, "public", "bb", &test_arena, &error), MATCH_YES);
    assert_int_equal(selection_has_table(options, "xx", "y", &test_arena, &error), MATCH_NO);
}

static void a_costly_pattern_fails_instead_of_not_matching(void **state)
{
    Error error;
    Options *options = options_of("column.exclude.list=(.*.*)*[yz]");
    assert_int_equal(selection_has_column(options, "public", "a_table_with_a_long_name",
                                          "and_a_long_column", &test_arena, &error),
                     MATCH_FAILED);
    assert_contains(error.message, "column.exclude.list");
}

static void field_names_are_legal_and_distinct(void **state)
{
    const Column columns[] = {
        {.name = "net.kg"}, {.name = "net_u002ekg"}, {.name = "net_kg"}, {.name = "9ö"}};
    const Table table = {
        .schema = "1s", .name = "a-b ü", .columns = columns, .column_count = COUNT_OF(columns)};
    const bool wanted[] = {true, true, true, true};
    Error error;
    const char **names = names_fields(&test_arena, options_of(""), &table, wanted, &error);
    assert_string_equal(names[0], "net_u002ekg_");
    assert_string_equal(names[1], "net_u002ekg");
    assert_string_equal(names[3], "_u0039_u00f6");
    assert_string_equal(
        names_fields(&test_arena, options_of("format=json"), &table, wanted, &error)[0], "net.kg");
    assert_null(names_fields(&test_arena, options_of("field.name.adjustment.mode=avro"), &table,
                             wanted, &error));
    TableLayout layout = {.options = options_of("field.name.adjustment.mode=none"),
                          .table = &table,
                          .row = &(ColumnField){.name = "net.kg"},
                          .row_count = 1};
    assert_false(avro_names_check(&test_arena, &layout, &error));

    const char *topic = names_topic(&test_arena, options_of(""), &table, NULL);
    assert_string_equal(topic, "rowcast.1s.a-b__");
    assert_string_equal(names_record(&test_arena, options_of(""), topic, "Key"),
                        "rowcast._u0031s.a_u002db__.Key");
}

static void replacements_read_as_in_java(void **state)
{
    static const char *const cases[][3] = {
        {"(.*)_\\d{1,2}", "$1_all", "p.s.t_all"},
        {"(?<all>.*)", "${all}.$10", "p.s.t_1.p.s.t_10"},
        {"(x)?(.*)", "$1\\$$2", "_p.s.t_1"},
        {".*?", "a.", "a.p.s.t_1"},
        {"P.*", "other", "p.s.t_1"},
        {"(x?).*", "$1", "p.s.t_1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {0};
        Options *options = options_of("topic.prefix=p");
        pattern_compile(&test_arena, "topic.regex", cases[i][0], &options->topics.regex, &error);
        options->topics.replacement = cases[i][1];
        pattern_check_replacement(&test_arena, &options->topics.regex, cases[i][1], &error);
        assert_int_equal(error.kind, ERROR_NONE);
        assert_string_equal(
            names_topic(&test_arena, options, &(Table){.schema = "s", .name = "t_1"}, &error),
            cases[i][2]);
    }
}

static void malformed_rules_are_all_named(void **state)
{
    Error error;
    try_options("topic.naming.strategy=SchemaRegexTopicNamingStrategy\ntopic.regex=(a)\n"
                "topic.replacement=$2\ntopic.key.field.regex=a\nmessage.key.columns=orders\n"
                "column.mask.with.x.chars=a\ncolumn.truncate.to.-1.chars=a\n"
                "column.mask.hash.MD5.with.salt.=a",
                SCOPE_PLUGIN, &error);
    static const char *const parts[] = {"\"$2\"",      "topic.key.field.regex needs",
                                        "\"orders\"",  "with.x.chars",
                                        "to.-1.chars", "MD5.with."};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(error.message, parts[i]);
}

RUN_TESTS(cmocka_unit_test(replacements_read_as_in_java),
          cmocka_unit_test(malformed_rules_are_all_named),
          cmocka_unit_test(properties_follow_the_syntax_of_java),
          cmocka_unit_test(a_bad_escape_names_its_line),
          cmocka_unit_test(every_declared_default_is_valid),
          cmocka_unit_test(defaults_are_safe_unless_debeziums_are_asked_for),
          cmocka_unit_test(spelling_does_not_matter),
          cmocka_unit_test(all_mistakes_come_in_one_report),
          cmocka_unit_test(only_shaping_options_reach_the_plugin),
          cmocka_unit_test(patterns_match_whole_names_in_any_case),
          cmocka_unit_test(a_costly_pattern_fails_instead_of_not_matching),
          cmocka_unit_test(field_names_are_legal_and_distinct))
