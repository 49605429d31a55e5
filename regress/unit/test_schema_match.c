/* Which other schemas may stand for ours. Quotes are single here, which json-c accepts. */
#include "support.h"

#include "runtime/schema_match.h"

#define RECORD(fields) "{'type':'record','name':'Row','namespace':'shop','fields':[" fields "]}"
#define FIELD(name, type) "{'name':'" name "','type':" type "}"
#define ONLY(type) RECORD(FIELD("a", type))
#define DECIMAL(precision, rest) \
    "{'type':'bytes','logicalType':'decimal','precision':" #precision rest "}"
#define NAMED(type, name) "{'type':'" type "','connect.name':'" name "'}"
#define INNER(name, type) "{'type':'record','name':'" name "','fields':[" FIELD("x", type) "]}"
#define TWO(a, b) RECORD(FIELD("a", a) "," FIELD("b", b))

static void harmless_differences_pass(void **state)
{
    static const char *const pairs[][2] = {
        {ONLY("'string'"), ONLY("{'type':'string','avro.java.string':'String'}")},
        {ONLY("'int'"), "{'fields':[{'type':'int','default':1,'doc':'d','name':'a'}],"
                        "'connect.name':'x.Y','name':'x.Y','type':'record'}"},
        {ONLY(DECIMAL(5, ",'scale':0")), ONLY(DECIMAL(9, ""))},
        {TWO(INNER("V", "'int'"), "'V'"), TWO(INNER("other.W", "'int'"), "'other.W'")},
        {TWO(INNER("V", "'int'"), "'V'"), TWO(INNER("V", "'int'"), INNER("W", "'int'"))},
        {TWO(INNER("V", "'int'"), "'V'"), TWO(INNER("V", "'int'"), "'shop.V'")},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_null(schema_difference(&test_arena, pairs[i][0], pairs[i][1]));
}

static void the_first_field_that_reads_differently_is_named(void **state)
{
    static const char *const cases[][3] = {
        {ONLY("'int'"), ONLY("'long'"), "field a is int in Rowcast's schema and long"},
        {TWO("'int'", "'int'"), RECORD(FIELD("b", "'int'") "," FIELD("a", "'int'")),
         "the field a, that schema has b"},
        {TWO("'int'", "'int'"), ONLY("'int'"), "field b is only in Rowcast's"},
        {ONLY("'int'"), TWO("'int'", "['null','int']"), "field b is only in that"},
        {ONLY("['null','int']"), ONLY("['int','null']"), "null first"},
        {ONLY("['null','int']"), ONLY("['null','int','string']"), "one of 3"},
        {ONLY("'int'"), ONLY("['null','int']"), "a union in that"},
        {ONLY(DECIMAL(5, ",'scale':2")), ONLY(DECIMAL(5, ",'scale':3")), "scale 3"},
        {ONLY(DECIMAL(5, ",'scale':2")), ONLY(DECIMAL(4, ",'scale':2")), "5 digits"},
        {ONLY(DECIMAL(5, "")), ONLY(DECIMAL(5, ",'connect.parameters':{'scale':'1'}")), "0 or 1"},
        {ONLY(DECIMAL(5, "")), ONLY("'bytes'"), "decimal"},
        {ONLY("'long'"), ONLY("{'type':'long','logicalType':'timestamp-millis'}"), "millis"},
        {ONLY(NAMED("long", "io.debezium.time.MicroTimestamp")),
         ONLY(NAMED("long", "io.debezium.time.Timestamp")), "MicroTimestamp"},
        {ONLY("'int'"), ONLY("{'type':'int','connect.type':'int8'}"), "int8"},
        {ONLY(NAMED("record", "io.debezium.data.geometry.Geometry")),
         ONLY(NAMED("record", "io.debezium.data.geometry.Geography")), "Geography"},
        {ONLY("{'type':'array','items':'float'}"), ONLY("{'type':'array','items':'double'}"),
         "field a[] is float"},
        {ONLY("{'type':'map','values':'string'}"), ONLY("{'type':'map','values':'bytes'}"), "a[]"},
        {TWO(INNER("V", "'int'"), "'V'"), TWO(INNER("V", "'int'"), INNER("W", "'long'")), "b.x"},
        {ONLY(INNER("V", "'int'")), ONLY("'Row'"), "the field a.x, that schema has a"},
        {ONLY(INNER("V", "'int'")), ONLY("'elsewhere.V'"), "elsewhere.V"},
        {ONLY("'int'"), "{'type':'record','fields':7}", "field a is only in Rowcast's"},
        {ONLY("'int'"), "syntax = \"proto3\";", "no Avro type"},
        {ONLY("'int'"), "", "no Avro type"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *difference = schema_difference(&test_arena, cases[i][0], cases[i][1]);
        assert_non_null(difference);
        assert_contains(difference, cases[i][2]);
    }
}

RUN_TESTS(cmocka_unit_test(harmless_differences_pass),
          cmocka_unit_test(the_first_field_that_reads_differently_is_named))
