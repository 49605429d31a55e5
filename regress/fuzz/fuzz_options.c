/* A byte of choices, the plugin's options, a table's name and a text value. Options that are taken
 * then shape each kind of record. */
#include "core/notices.h"
#include "core/selection.h"
#include "support.h"

enum { HAS_KEY = 1, HAS_NULLS = 2, HAS_UNAVAILABLE = 4, HAS_EXTREMES = 8, READS_BACK = 16 };

static const SourceField SOURCE_FIELDS[] = {
    {"table", {.type = SCHEMA_STRING}, SOURCE_FIELD_TABLE, 0},
    {"lsn", {.type = SCHEMA_INT64, .optional = true}, SOURCE_FIELD_OF_CHANGE, 0},
};
static const Connector CONNECTOR = {
    .name = "fuzz",
    .sequence = {"sequence", {.type = SCHEMA_STRING, .optional = true}, SOURCE_FIELD_NULL, 0},
    .fields = SOURCE_FIELDS,
    .field_count = COUNT_OF(SOURCE_FIELDS)};

/* The names are those that the seeds' transforms use. */
#define COLUMN(title, ...) \
    { \
        .name = title, .declared.name = "ANY", __VA_ARGS__ \
    }
static const Column ELEMENT = COLUMN("tags", .type = COLUMN_TEXT, .nullable = true);
static const Column COLUMNS[] = {
    COLUMN("id", .type = COLUMN_INT32),
    COLUMN("name", .type = COLUMN_TEXT),
    COLUMN("note", .type = COLUMN_TEXT, .nullable = true, .default_kind = DEFAULT_COMPUTED),
    COLUMN("digits", .type = COLUMN_TEXT),
    COLUMN("word", .type = COLUMN_TEXT, .nullable = true),
    COLUMN("aggregatetype", .type = COLUMN_TEXT),
    COLUMN("aggregateid", .type = COLUMN_TEXT, .nullable = true),
    COLUMN("payload", .type = COLUMN_JSON, .nullable = true),
    COLUMN("blob", .type = COLUMN_BINARY),
    COLUMN("crew", .type = COLUMN_INT16, .nullable = true, .default_kind = DEFAULT_LITERAL),
    COLUMN("big", .type = COLUMN_INT64),
    COLUMN("flag", .type = COLUMN_BOOLEAN),
    COLUMN("ratio", .type = COLUMN_FLOAT64, .nullable = true),
    COLUMN("price", .type = COLUMN_DECIMAL, .precision = 8, .scale = 2),
    COLUMN("wide", .type = COLUMN_FLOAT32, .nullable = true),
    COLUMN("loose", .type = COLUMN_DECIMAL, .nullable = true),
    COLUMN("cash", .type = COLUMN_MONEY, .nullable = true),
    COLUMN("day", .type = COLUMN_DATE, .nullable = true),
    COLUMN("clock", .type = COLUMN_TIME, .scale = 6),
    COLUMN("stamp", .type = COLUMN_TIMESTAMP, .nullable = true, .scale = 6),
    COLUMN("zoned", .type = COLUMN_ZONED_TIMESTAMP, .scale = 6),
    COLUMN("tags", .type = COLUMN_ARRAY, .nullable = true, .element = &ELEMENT),
    COLUMN("pairs", .type = COLUMN_TEXT_MAP, .nullable = true),
};

static Cell sample_of(ColumnType type, const Cell texts[2], bool is_extreme, Arena *arena)
{
    switch (type) {
    case COLUMN_INT16:
    case COLUMN_INT32:
    case COLUMN_BOOLEAN:
        return cell_of_integer(!is_extreme);
    case COLUMN_INT64:
        return cell_of_integer(is_extreme ? INT64_MIN : 1600000000000);
    case COLUMN_DATE:
        return cell_of_integer(is_extreme ? 2145042905 : 18000);
    case COLUMN_TIME:
        return cell_of_integer(is_extreme ? SECONDS_PER_DAY * MICROS_PER_SECOND : 1);
    case COLUMN_FLOAT32:
        return cell_of_real(1.5);
    case COLUMN_FLOAT64:
        return cell_of_real(is_extreme ? -1e300 : 0.1);
    case COLUMN_DECIMAL:
    case COLUMN_MONEY:
        return (Cell){.decimal = decimal_from_integer(arena, is_extreme ? -99999999 : 314, 2)};
    case COLUMN_TIMESTAMP:
    case COLUMN_ZONED_TIMESTAMP:
        return (Cell){.instant = {is_extreme ? -210863520000 : 1600000001, 5}};
    case COLUMN_ARRAY:
        return cell_of_list(texts, 2);
    case COLUMN_TEXT_MAP:
        return cell_of_list(texts, 1);
    default:
        return *texts;
    }
}

/* Cells that the plan does not ask for are left unusable. */
static Cell *make_row(const TablePlan *plan, const Cell texts[2], unsigned choices, Arena *arena)
{
    Cell *row = ARENA_NEW(arena, Cell, COUNT_OF(COLUMNS));
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++)
        if (!plan->column_is_read[i])
            row[i] = cell_of_bytes((Bytes){NULL, SIZE_MAX / 2});
        else if ((choices & HAS_NULLS) && COLUMNS[i].nullable)
            row[i] = cell_of_state(CELL_NULL);
        else if ((choices & HAS_UNAVAILABLE) && i > 0)
            row[i] = cell_of_state(i % 2 ? CELL_UNAVAILABLE : CELL_OMITTED);
        else
            row[i] = sample_of(COLUMNS[i].type, texts, choices & HAS_EXTREMES, arena);
    return row;
}

static void put_records(Encoder *encoder, TablePlan *plan, const char *text, unsigned choices,
                        Arena *arena, ByteBuffer *out)
{
    const Cell texts[] = {cell_of_text(text), cell_of_state(CELL_NULL)};
    const Cell source = cell_of_integer(7);
    Bytes id = bytes_of_text("7");
    Change common = {.source = &source,
                     .transaction =
                         encoder->planner.options->transaction_metadata ? id : (Bytes){0}};
    Notices notices = {encoder, .database = "shop"};
    encoder_set_moment(encoder, &(Moment){&source, .now_nanos = 1000000});
    notices_put_begin(&notices, id, out);
    for (Operation operation = OPERATION_CREATE; operation <= OPERATION_TRUNCATE; operation++) {
        Change change = common;
        change.operation = operation;
        if (operation == OPERATION_UPDATE || operation == OPERATION_DELETE)
            change.before = make_row(plan, texts, choices & ~(unsigned)HAS_EXTREMES, arena);
        if (operation <= OPERATION_UPDATE)
            change.after = make_row(plan, texts, choices, arena);
        Error error = {0};
        REQUIRE(encoder_put_change(encoder, plan, &change, out, &error) ||
                error.kind != ERROR_NONE);
    }
    notices_put_message(&notices, text, texts->bytes, common, out);
    notices_put_end(&notices, id, out);
}

void fuzz(Bytes input, Arena *arena)
{
    static const size_t key[] = {0};
    unsigned choices = take_byte(&input);
    Error error = {0};
    const Options *options = parse_options(arena, take_text(&input, arena), SCOPE_PLUGIN, &error);
    Table table = {"shop",
                   "public",
                   take_text(&input, arena),
                   COLUMNS,
                   COUNT_OF(COLUMNS),
                   key,
                   .key_count = choices & HAS_KEY};
    if (error.kind != ERROR_NONE || strlen(table.name) > 64 ||
        selection_has_table(options, table.schema, table.name, arena, &error) == MATCH_FAILED)
        return;

    Encoder encoder;
    bool as_lines = options->format == ENCODING_JSON && !(choices & READS_BACK);
    encoder_init(&encoder, HEAP, planner_new(options, &CONNECTOR, "run"), as_lines, ignore_warning);
    TablePlan *plan = plan_new(arena, &encoder.planner, &table, &error);
    REQUIRE(plan || error.kind != ERROR_NONE);
    ByteBuffer out = {.allocator = HEAP};
    message_begin(&out);
    frame_put_greeting(&out, &options->shaping);
    if (plan)
        put_records(&encoder, plan, take_text(&input, arena), choices, arena, &out);
    if (choices & READS_BACK)
        require_readable(&out);
    buffer_free(&out);
    encoder_free(&encoder);
}
