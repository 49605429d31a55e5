#include "binlog_source.h"

#include "blind_spots.h"
#include "catalog.h"
#include "chunk_reader.h"
#include "core/digits.h"
#include "decoder.h"
#include "history.h"
#include "packet_queue.h"
#include "runtime/system.h"
#include "snapshot_opening.h"
#include "snapshot_preface.h"
#include "snapshot_reader.h"
#include "user_connection.h"
#include "visibility.h"

#include <inttypes.h>

/* A stretch of uncaptured events must not keep the run loop from its other duties. */
enum { MESSAGE_SIZE = 64 * 1024, EVENTS_PER_READ_MAX = 20000 };

/* The member of a position that has no place in the binlog. */
static const char NO_START[] = "unstarted";

/* The member of a position that began without a snapshot, until its made-up DDL is delivered. */
static const char OWES_PREFACE[] = "unintroduced";

/* What lasts as long as one connection. */
typedef struct Session {
    Server server;
    Charsets charsets;
    Descriptions descriptions;
    SourceLayout layout;
    Encoder encoder;
    Tables tables;
    Assembler assembler;
    Decoder decoder;
    PacketQueue *packets;
    LogReader reader;

    ByteBuffer message;
    bool has_greeted;
    bool needs_store;
    bool group_has_output;
    bool pauses_after_group;
    Error failure; /* reported once all before it is handed on */

    LogPoint snapshot_point;
    Preface preface;
    bool owes_preface;
    Window window;

    BinlogPosition accepted; /* empty until a snapshot has found the start */
    json_object *accepted_parts;
    uint64_t accepted_descriptions;
} Session;

typedef struct BinlogSource {
    Source source;
    const Options *options;
    Uuid run_id;
    bool until_caught_up;
    LogPoint end; /* to catch up with */
    char end_server[sizeof((Server){0}).identity];
    Session session;
    UserConnection user_connection;
} BinlogSource;

static void accept_message(Source *source)
{
    Session *session = &((BinlogSource *)source)->session;
    binlog_position_copy(&session->accepted, &session->assembler.position);
    group_progress_accept(&session->decoder.progress);
    if (session->accepted_descriptions == session->descriptions.version)
        return;
    json_object_put(session->accepted_parts);
    session->accepted_parts = descriptions_share(&session->descriptions);
    session->accepted_descriptions = session->descriptions.version;
}

static bool start_at(Session *session, const LogPoint *point, Error *error)
{
    return history_start(&session->server, point, &session->accepted, error) &&
           descriptions_read_all(&session->descriptions, error);
}

static void forget_position(Session *session)
{
    const Options *options = session->descriptions.options;
    binlog_position_free(&session->accepted);
    descriptions_free(&session->descriptions);
    descriptions_init(&session->descriptions, options, &session->server, &session->charsets, NULL);
    session->accepted_descriptions = 0;
}

static bool check_position(Session *session, json_object *stored, const LogPoint *end, Error *error)
{
    Server *server = &session->server;
    const Options *options = session->descriptions.options;
    bool goes_on = history_check_sent(server, options, end, stored, error) &&
                   history_check(server, options, end, &session->accepted, error);
    if (!options->snapshot.heals_gaps)
        return goes_on;
    if (goes_on && history_check_purged(server, options, &session->accepted, error))
        return true;
    if (error->kind != ERROR_PERMANENT)
        return false;
    log_line("%s", error->message);
    *error = (Error){0};
    forget_position(session);
    return true;
}

static bool find_position(Session *session, json_object *stored, const LogPoint *end, Error *error)
{
    Server *server = &session->server;
    const SnapshotOptions *snapshot = &session->descriptions.options->snapshot;
    session->owes_preface = json_object_get_boolean(json_object_object_get(stored, OWES_PREFACE));
    if (stored && !json_object_get_boolean(json_object_object_get(stored, NO_START)))
        return binlog_position_from_json(stored, server->is_mariadb, &session->accepted, error) &&
               check_position(session, stored, end, error);
    if (snapshot->reads_rows || (stored && snapshot->heals_gaps))
        return true;
    session->owes_preface =
        snapshot->mode != SNAPSHOT_NEVER && session->descriptions.options->include_schema_changes;
    /* Today's catalog is not that of the log's beginning, so each table is described when met. */
    return snapshot->mode == SNAPSHOT_NEVER
               ? history_start_at_beginning(server, &session->accepted, error)
               : start_at(session, end, error);
}

static bool survey(Server *server, const Options *options, Error *error)
{
    if (options->include_query && !server->logs_queries)
        log_line("include.query: source.query is null while the server's %s is off.",
                 server_query_setting(server));
    return catalog_take_census(server, options, error) &&
           blind_spots_warn_of_cascades(server, options, error);
}

static void set_up_decoding(BinlogSource *binlog, json_object *stored)
{
    Session *session = &binlog->session;
    source_block_lay_out_for(&session->layout, binlog->options, session->server.is_mariadb);
    encoder_init(&session->encoder, HEAP,
                 planner_new(binlog->options, &session->layout.connector, binlog->run_id.text),
                 false, log_text);
    session->tables = (Tables){.encoder = &session->encoder,
                               .descriptions = &session->descriptions,
                               .charsets = &session->charsets};
    session->decoder = (Decoder){
        .tables = &session->tables,
        .notices = {.encoder = &session->encoder, .database = ""},
        .reselector.assembler = &session->assembler,
        .is_mariadb = session->server.is_mariadb,
        .stored_descriptions = session->descriptions.version,
        .event_arena.allocator = HEAP,
        .row_arena.allocator = HEAP,
        .query_arena.allocator = HEAP,
    };
    group_progress_load(&session->decoder.progress, &session->assembler,
                        *session->accepted.delivered.place.file ? stored : NULL);
    session->message.allocator = HEAP;
    assembler_init(&session->assembler, binlog->options, &session->tables, &session->accepted);
    accept_message(&binlog->source);
}

static Claim claim(Source *source, int *socket, Error *error)
{
    BinlogSource *binlog = (BinlogSource *)source;
    Server *server = &binlog->session.server;
    Claim claimed = server_claim(server, binlog->options, error);
    *socket = claimed == CLAIM_GRANTED ? client_socket(server->client) : -1;
    return claimed;
}

static bool connect_source(Source *source, json_object *stored, Error *error)
{
    BinlogSource *binlog = (BinlogSource *)source;
    Session *session = &binlog->session;
    LogPoint end = {0};
    Error cause = {0};
    descriptions_init(&session->descriptions, binlog->options, &session->server, &session->charsets,
                      json_object_object_get(stored, "parts"));
    bool connected = server_open(&session->server, binlog->options, &cause) &&
                     blind_spots_check_filters(&session->server, binlog->options, &cause) &&
                     charsets_load(&session->charsets, session->server.client, &cause) &&
                     server_find_end(&session->server, &end, &cause) &&
                     find_position(session, stored, &end, &cause);
    bool is_first = connected && !*binlog->end.place.file;
    /* Places mean nothing on another server. */
    if (is_first || (connected && strcmp(binlog->end_server, session->server.identity) != 0)) {
        memcpy(binlog->end_server, session->server.identity, sizeof binlog->end_server);
        log_point_copy(&binlog->end, &end);
    }
    gtid_set_free(&end.gtids);
    if (!connected || (is_first && !survey(&session->server, binlog->options, &cause))) {
        *error = cause;
        return false;
    }
    set_up_decoding(binlog, stored);
    return true;
}

static bool start(Source *source, Error *error)
{
    BinlogSource *binlog = (BinlogSource *)source;
    Session *session = &binlog->session;
    const BinlogPosition *position = &session->accepted;
    bool by_gtid = history_resumes_by_gtid(binlog->options, position);
    DumpRequest request = {session->server.reader_id, by_gtid ? &position->resume.gtids : NULL,
                           &position->resume.place};
    session->packets = packet_queue_open(session->server.options, &request, error);
    return session->packets != NULL;
}

static bool is_fresh(Source *source)
{
    return !*((BinlogSource *)source)->session.accepted.delivered.place.file;
}

/* After a freeze the lock may be another's, so that is looked at before anything is sent. */
static bool is_held(Source *source, Error *error)
{
    Session *session = &((BinlogSource *)source)->session;
    if (session->failure.kind == ERROR_NONE &&
        server_keep_lock(&session->server, &session->failure))
        return true;
    *error = session->failure;
    return false;
}

static bool open_round(Source *source, Round *round, Error *error)
{
    Session *session = &((BinlogSource *)source)->session;
    if (!snapshot_open(round, &session->tables, &session->snapshot_point, error))
        return false;
    if (!round->sets_start)
        return true;
    forget_position(session);
    if (!start_at(session, &session->snapshot_point, error)) {
        forget_position(session);
        return false;
    }
    assembler_free(&session->assembler);
    assembler_init(&session->assembler, round->options, &session->tables, &session->accepted);
    accept_message(source);
    return true;
}

static bool introduce(Source *source, Bytes *message, Error *error)
{
    Session *session = &((BinlogSource *)source)->session;
    buffer_clear(&session->message);
    message_begin(&session->message);
    if (!preface_continue(&session->preface, &session->tables, &session->snapshot_point.place,
                          &session->message, error))
        return false;
    message_end(&session->message);
    *message = session->message.length > MESSAGE_HEADER_SIZE ? buffer_contents(&session->message)
                                                             : (Bytes){NULL, 0};
    return true;
}

const Snapshotter BINLOG_SNAPSHOTTER = {is_fresh,
                                        is_held,
                                        open_round,
                                        introduce,
                                        snapshot_reader_split,
                                        snapshot_reader_read,
                                        snapshot_reader_interrupt,
                                        snapshot_reader_close};

static void *connect_chunk_reader(Source *source, Error *error)
{
    BinlogSource *binlog = (BinlogSource *)source;
    return chunk_reader_connect(binlog->options, &binlog->session.assembler,
                                &binlog->session.window, error);
}

static bool is_between_transactions(Source *source)
{
    Session *session = &((BinlogSource *)source)->session;
    session->pauses_after_group = session->assembler.committed != NULL;
    return !session->pauses_after_group;
}

static bool has_passed(const BinlogPosition *position, const Window *window)
{
    return !*window->end.file || log_place_compare(&position->delivered.place, &window->end) >= 0;
}

static bool has_passed_window(Source *source)
{
    const Session *session = &((BinlogSource *)source)->session;
    return has_passed(&session->accepted, &session->window);
}

/* Until the window is passed, a message holds at most one group. */
static Placing place_message(Source *source)
{
    const Session *session = &((BinlogSource *)source)->session;
    if (log_place_compare(&session->assembler.next, &session->window.end) > 0)
        return PLACING_AFTER;
    LogPoint group = {0};
    visibility_of_group(&session->assembler, &group);
    bool is_before = visibility_covers(&session->server, &session->window.start, &group);
    gtid_set_free(&group.gtids);
    return is_before ? PLACING_BEFORE : PLACING_WITHIN;
}

const Chunker BINLOG_CHUNKER = {
    connect_chunk_reader, chunk_reader_close,    chunk_reader_list, chunk_reader_open,
    chunk_reader_end,     chunk_reader_find_key, chunk_reader_read, is_between_transactions,
    place_message,        has_passed_window};

static bool is_caught_up(const BinlogSource *binlog)
{
    const BinlogPosition *position = &binlog->session.assembler.position;
    return binlog->until_caught_up && has_passed(position, &binlog->session.window) &&
           (log_place_compare(&position->delivered.place, &binlog->end.place) >= 0 ||
            (position->by_gtid &&
             gtid_set_reaches(&position->delivered.gtids, &binlog->end.gtids)));
}

static void put_commit(Session *session)
{
    char text[LOG_NAME_SIZE + 1 + INTEGER_TEXT_MAX];
    const LogPlace *end = &session->assembler.next;
    frame_put_text(&session->message, FRAME_COMMIT,
                   cell_of_span(text, digits_of_unsigned(copy_text(copy_text(text, end->file), ":"),
                                                         end->offset))
                       .bytes);
}

/* False where the message should go out before more is done. */
static bool continue_group(Session *session)
{
    size_t start = session->message.length;
    DecodeResult result =
        decoder_continue(&session->decoder, &session->message, MESSAGE_SIZE, &session->failure);
    session->group_has_output = session->group_has_output || session->message.length > start;
    session->needs_store = result == DECODE_NEEDS_STORE;
    if (result != DECODE_DONE)
        return false;
    if (session->group_has_output)
        put_commit(session);
    session->group_has_output = false;
    assembler_finish(&session->assembler);
    return !session->pauses_after_group && has_passed(&session->accepted, &session->window);
}

static bool take_packet(Session *session, Bytes packet)
{
    Event event;
    Assembler *assembler = &session->assembler;
    if (!log_reader_take(&session->reader, packet, &event, &session->failure))
        return false;
    if (!assembler_take(assembler, &event, &session->reader.next, &session->failure)) {
        error_add(&session->failure, session->failure.kind, "The event is at %s:%" PRIu64 ".",
                  session->reader.next.file, event.offset);
        return false;
    }
    if (assembler->committed)
        decoder_begin(&session->decoder, assembler->committed, &assembler->next);
    return true;
}

/* Returns whether there is more to do at once. */
static bool fill_message(BinlogSource *binlog)
{
    Session *session = &binlog->session;
    for (int count = 0; count < EVENTS_PER_READ_MAX; count++) {
        Bytes packet;
        if ((session->assembler.committed && !continue_group(session)) || is_caught_up(binlog) ||
            !packet_queue_next(session->packets, &packet, &session->failure))
            return true;
        if (!packet.data)
            return false;
        if (!take_packet(session, packet))
            return true;
    }
    return true;
}

static bool fill_with_preface(Session *session)
{
    size_t start = session->message.length;
    session->preface.has_no_rows = true;
    session->owes_preface =
        !preface_continue(&session->preface, &session->tables, &session->accepted.delivered.place,
                          &session->message, &session->failure) ||
        session->message.length > start;
    return true;
}

static ReadResult read_message(Source *source, Bytes *message, Error *error)
{
    BinlogSource *binlog = (BinlogSource *)source;
    Session *session = &binlog->session;
    if (!is_held(source, error))
        return READ_FAILED;
    if (session->needs_store) {
        session->needs_store = false;
        session->decoder.stored_descriptions = session->descriptions.version;
        return READ_STORE_FIRST;
    }
    if (!session->owes_preface && !session->assembler.committed && is_caught_up(binlog))
        return READ_CAUGHT_UP;

    buffer_clear(&session->message);
    message_begin(&session->message);
    if (!session->has_greeted)
        frame_put_greeting(&session->message, &binlog->options->shaping);
    size_t empty_length = session->message.length;
    bool has_more = session->owes_preface ? fill_with_preface(session) : fill_message(binlog);
    if (session->message.length == empty_length) {
        accept_message(source);
        return has_more ? READ_NOTHING_YET : READ_IDLE;
    }
    session->has_greeted = true;
    /* For Kafka the message never leaves this process, so nothing reads its header. */
    if (!binlog->options->kafka.bootstrap_servers)
        message_end(&session->message);
    *message = buffer_contents(&session->message);
    return READ_MESSAGE;
}

static json_object *current_position(Source *source)
{
    Session *session = &((BinlogSource *)source)->session;
    json_object *position =
        is_fresh(source) ? json_object_new_object() : binlog_position_to_json(&session->accepted);
    if (is_fresh(source))
        json_object_object_add(position, NO_START, json_object_new_boolean(true));
    group_progress_store(&session->decoder.progress, position);
    if (session->owes_preface)
        json_object_object_add(position, OWES_PREFACE, json_object_new_boolean(true));
    json_object_object_add(position, "parts", json_object_get(session->accepted_parts));
    return position;
}

static bool reach_exact_point(Source *source)
{
    const Session *session = &((BinlogSource *)source)->session;
    return !session->owes_preface || !session->has_greeted;
}

/* A server keeps its binlog for a set time, whatever its readers have. */
static void confirm(Source *source, json_object *position)
{
}

static void keep_alive(Source *source)
{
    Session *session = &((BinlogSource *)source)->session;
    if (session->failure.kind == ERROR_NONE)
        server_keep_lock(&session->server, &session->failure);
}

static int descriptor(Source *source)
{
    return packet_queue_descriptor(((BinlogSource *)source)->session.packets);
}

static void disconnect(Source *source)
{
    Session *session = &((BinlogSource *)source)->session;
    packet_queue_close(session->packets);
    assembler_free(&session->assembler);
    decoder_free(&session->decoder);
    tables_forget_all(&session->tables);
    encoder_free(&session->encoder);
    descriptions_free(&session->descriptions);
    charsets_free(&session->charsets);
    server_close(&session->server);
    buffer_free(&session->message);
    gtid_set_free(&session->snapshot_point.gtids);
    gtid_set_free(&session->window.start.gtids);
    preface_free(&session->preface);
    binlog_position_free(&session->accepted);
    json_object_put(session->accepted_parts);
    memset(session, 0, sizeof *session);
    user_connection_close(&((BinlogSource *)source)->user_connection);
}

static bool execute(Source *source, const char *statement, Error *error)
{
    return user_connection_execute(&((BinlogSource *)source)->user_connection, statement, error);
}

const Link BINLOG_LINK = {claim, keep_alive, execute};

Source *binlog_source_create(Arena *arena, const Options *options, bool until_caught_up)
{
    BinlogSource *binlog = ARENA_NEW(arena, BinlogSource, 1);
    binlog->source = (Source){connect_source,
                              start,
                              read_message,
                              accept_message,
                              current_position,
                              confirm,
                              reach_exact_point,
                              descriptor,
                              disconnect,
                              NULL,
                              NULL};
    client_prepare(options);
    binlog->options = options;
    binlog->user_connection.options = &options->database;
    binlog->until_caught_up = until_caught_up;
    binlog->run_id = random_uuid();
    return &binlog->source;
}
