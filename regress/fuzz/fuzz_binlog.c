/* A byte of choices, then events: through transactions, rows and values, to frames. */
#include "mysql_sidecar/decoder.h"
#include "stand_in_server.h"
#include "support.h"

enum { IS_MARIADB = 1, BY_GTID = 2, READS_BACK = 4, CONFIG_SHIFT = 3, SIZE_AT = 9 };

#define LENIENT \
    "event.converting.failure.handling.mode=warn\nevent.processing.failure.handling.mode=warn\n" \
    "event.deserialization.failure.handling.mode=warn\n"

static const char *const CONFIGS[] = {
    "format=avro",
    LENIENT "format=json\ninclude.query=true\nprovide.transaction.metadata=true",
    LENIENT "format=avro\ndefaults=debezium\ncolumn.propagate.source.type=.*\n"
            "field.name.adjustment.mode=avro\nschema.name.adjustment.mode=avro",
    LENIENT "format=avro\ntime.precision.mode=connect\ndecimal.handling.mode=string\n"
            "binary.handling.mode=hex\nbigint.unsigned.handling.mode=precise",
    LENIENT "format=json\ntime.precision.mode=isostring\ndecimal.handling.mode=double\n"
            "gtid.source.excludes=1.*\nskip.messages.without.change=true",
    ("format=avro\nerrors.tolerance=all\nerrors.deadletterqueue.topic.name=failed\n"
     "time.precision.mode=nanoseconds\ncolumn.truncate.to.3.chars=.*"),
};

static const Options *options_of(size_t index)
{
    static Arena arena;
    static const Options *parsed[COUNT_OF(CONFIGS)];
    if (!parsed[index]) {
        Error error = {0};
        arena.allocator = HEAP;
        const char *text =
            arena_format(&arena, "topic.prefix=p\nname=n\ndatabase.hostname=h\ndatabase.user=u\n%s",
                         CONFIGS[index]);
        parsed[index] = parse_options(&arena, text, SCOPE_MYSQL, &error);
        require_that(error.kind == ERROR_NONE, error.message);
    }
    return parsed[index];
}

static bool decode(Decoder *decoder, Assembler *assembler, ByteBuffer *out, Error *error)
{
    DecodeResult result;
    decoder_begin(decoder, assembler->committed, &assembler->next);
    while ((result = decoder_continue(decoder, out, SIZE_MAX, error)) == DECODE_NEEDS_STORE)
        decoder->stored_descriptions = decoder->tables->descriptions->version;
    assembler_finish(assembler);
    group_progress_accept(&decoder->progress);
    return result == DECODE_DONE;
}

static void take_events(Bytes input, Arena *arena, Decoder *decoder, Assembler *assembler,
                        ByteBuffer *out)
{
    LogReader reader = {.next = {"binlog.000001", FIRST_EVENT_OFFSET}};
    Error error = {0};
    while (input.length > 0) {
        Bytes packet = take_part(&input, arena);
        if (packet.length >= EVENT_HEADER_SIZE)
            store_little_endian((char *)packet.data + SIZE_AT, packet.length, 4);
        Event event;
        if (!log_reader_take(&reader, packet, &event, &error) ||
            !assembler_take(assembler, &event, &reader.next, &error) ||
            (assembler->committed && !decode(decoder, assembler, out, &error))) {
            REQUIRE(error.kind != ERROR_NONE);
            return;
        }
    }
}

void fuzz(Bytes input, Arena *arena)
{
    unsigned choices = take_byte(&input);
    const Options *options = options_of((choices >> CONFIG_SHIFT) % COUNT_OF(CONFIGS));
    Server server = {.options = &options->database, .is_mariadb = choices & IS_MARIADB};
    SourceLayout layout;
    source_block_lay_out(&layout, server.is_mariadb, options->include_query);
    Encoder encoder;
    encoder_init(&encoder, HEAP, planner_new(options, &layout.connector, "run"), false,
                 ignore_warning);
    Descriptions descriptions;
    descriptions_init(&descriptions, options, &server, stand_in_charsets(), NULL);
    Tables tables = {
        .encoder = &encoder, .descriptions = &descriptions, .charsets = stand_in_charsets()};
    LogPoint start = {.gtids.is_mariadb = server.is_mariadb};
    Assembler assembler;
    assembler_init(
        &assembler, options, &tables,
        &(BinlogPosition){.by_gtid = choices & BY_GTID, .delivered = start, .resume = start});
    Decoder decoder = {.tables = &tables,
                       .notices = {.encoder = &encoder, .database = ""},
                       .is_mariadb = server.is_mariadb,
                       .event_arena.allocator = HEAP,
                       .row_arena.allocator = HEAP,
                       .query_arena.allocator = HEAP};
    group_progress_load(&decoder.progress, &assembler, NULL);
    ByteBuffer out = {.allocator = HEAP};
    message_begin(&out);
    frame_put_greeting(&out, &(Properties){0});

    take_events(input, arena, &decoder, &assembler, &out);
    if (choices & READS_BACK)
        require_readable(&out);

    buffer_free(&out);
    decoder_free(&decoder);
    assembler_free(&assembler);
    tables_forget_all(&tables);
    descriptions_free(&descriptions);
    encoder_free(&encoder);
}
