#include "runtime/adopt_command.h"

#include "runtime/connect_topics.h"
#include "runtime/custody.h"
#include "runtime/destination.h"
#include "runtime/differences.h"
#include "runtime/system.h"
#include "runtime/topic_survey.h"

#include <stdio.h>

typedef struct Takeover {
    const Options *options;
    const SourceKind *kind;
    const AdoptRequest *request;
    rd_kafka_t *consumer; /* NULL without brokers */
    TaskState state;
    Adoption adoption;
    ByteBuffer differences;
    TopicFindings topics;
} Takeover;

static bool check_no_position(Sink *sink, const Options *options, Error *error)
{
    StoredPosition stored = {0};
    bool is_free =
        position_load(sink, options->name, &stored, error) &&
        (!stored.source ||
         FAIL(error, ERROR_PERMANENT,
              "The connector \"%s\" already has a position in %s: %s. Go on from it with run, "
              "or give it up with drop and adopt again.",
              options->name, sink->position_place, stored.summary));
    position_free(&stored);
    return is_free;
}

static bool look_at_destination(Arena *arena, const Options *options, Error *error)
{
    Sink *view = destination_view(arena, options, error);
    bool is_free = view && check_no_position(view, options, error);
    if (view)
        view->close(view);
    return is_free;
}

static bool says_true(json_object *offset, const char *name)
{
    return strcmp(json_member_text(offset, name), "true") == 0;
}

static bool check_snapshot_is_over(json_object *offset, Error *error)
{
    const char *kind = json_member_text(offset, "snapshot");
    bool is_unfinished = *kind && strcmp(kind, "false") != 0 &&
                         !says_true(offset, "snapshot_completed") &&
                         !says_true(offset, "last_snapshot_record");
    return (!is_unfinished && !*json_member_text(offset, "incremental_snapshot_collections")) ||
           FAIL(error, ERROR_PERMANENT,
                "Debezium's snapshot is not finished, so some rows were never sent. Let Debezium "
                "finish it and send one more change, then stop it and adopt. Or take a position "
                "with --at, and then send the tables again with the snapshot command. Its offset "
                "is %.2000s",
                json_text(offset));
}

/* As it is, or as Connect's GET /connectors/NAME/offsets gives it. */
static bool take_typed_offset(Adoption *adoption, Error *error)
{
    json_object *typed = json_tokener_parse(adoption->at);
    json_object *list = json_object_object_get(typed, "offsets");
    json_object *entry = json_item_count(list) == 1 ? json_object_array_get_idx(list, 0) : typed;
    json_object *inner = json_object_object_get(entry, "offset");
    adoption->offset = json_object_get(inner ? inner : entry);
    adoption->at = NULL;
    json_object_put(typed);
    return adoption->offset || FAIL(error, ERROR_CONFIG, "--at: the offset is not valid JSON.");
}

static bool find_offset(Takeover *takeover, Error *error)
{
    Adoption *adoption = &takeover->adoption;
    const ConnectOptions *connect = &adoption->options->connect;
    if (adoption->at)
        return *adoption->at != '{' || take_typed_offset(adoption, error);
    if (takeover->consumer)
        return connect_find_offset(takeover->consumer, adoption, error);
    if (connect->offsets_topic || connect->own_offsets_topic)
        adoption->lacks_offset =
            "Debezium's offset is in Kafka, so bootstrap.servers is needed, also "
            "beside --output. Or give a position with --at.";
    return true;
}

/* The offset is read last, since a task that stops still stores one. */
static bool plan(Takeover *takeover, Error *error)
{
    Adoption *adoption = &takeover->adoption;
    const Options *options = adoption->options;
    const Steward *steward = takeover->kind->steward;
    if ((takeover->request->brokers &&
         !(takeover->consumer = kafka_reader_open(&options->kafka, error))) ||
        (takeover->consumer &&
         !connect_find_state(takeover->consumer, options, &takeover->state, error)) ||
        !steward->check_stopped(options, takeover->state, error) || !find_offset(takeover, error) ||
        !check_snapshot_is_over(adoption->offset, error) || !steward->plan(adoption, error))
        return false;
    differences_of_defaults(options, &adoption->survey, &takeover->differences);
    return options->output || topic_survey(adoption->arena, takeover->consumer, options,
                                           &adoption->survey, &takeover->topics, error);
}

/* The position comes first, so that a crash cannot leave a slot that the destination has no record
 * of. */
static bool store(Takeover *takeover, Sink *sink, Error *error)
{
    const Options *options = takeover->options;
    const Steward *steward = takeover->kind->steward;
    Properties *entries = &takeover->topics.key_ids;
    StoredPosition next =
        position_prepare(takeover->adoption.arena, options->name, &(StoredPosition){0},
                         json_object_get(takeover->adoption.position), entries);
    bool stored = check_no_position(sink, options, error) && sink_store(sink, entries, error);
    bool taken = stored && (!steward->take || steward->take(options, next.source, error));
    if (stored && !taken &&
        !(position_load(sink, options->name, &next, &(Error){0}) && sink->erase(sink, &(Error){0})))
        error_add(error, error->kind, "Remove the stored position with drop before the next try.");
    position_free(&next);
    return taken;
}

static bool carry_out(Takeover *takeover, Error *error)
{
    Custody custody;
    bool done = custody_begin(&custody, takeover->adoption.arena, takeover->options, takeover->kind,
                              error) &&
                store(takeover, custody.sink, error);
    custody_end(&custody);
    return done;
}

static void print_report(Takeover *takeover)
{
    Adoption *adoption = &takeover->adoption;
    if (adoption->offset)
        printf("Debezium's offset is %s\n", json_text(adoption->offset));
    fputs(buffer_text(&adoption->report), stdout);
    if (takeover->options->snapshot.mode == SNAPSHOT_ALWAYS)
        puts("With snapshot.mode=always, each start still sends all rows.");
    if (takeover->state == TASK_RUNNING)
        puts("Kafka Connect still lists Debezium as running, so it starts again with its worker. "
             "Stop "
             "the connector then, or both will write.");

    if (takeover->differences.length > 0)
        printf("\nWhat differs from Debezium's records:\n%s", buffer_text(&takeover->differences));
    else
        puts("\nNone of Rowcast's own defaults shows in these tables.");
    if (takeover->topics.steady_count > 0)
        printf("Topics whose keys keep their %s: %zu.\n",
               takeover->options->key.encoding == ENCODING_AVRO ? "schema id" : "format",
               takeover->topics.steady_count);

    if (adoption->way_back)
        printf(
            "\nThe way back: stop Rowcast, and resume Debezium with PUT /connectors/%s/resume, or "
            "create it again under that name. It goes on from its own offset, which is never "
            "changed, and sends again all that "
            "Rowcast has sent. Then remove Rowcast's position with \"%s drop CONFIG\".\n%s\n",
            takeover->options->name, takeover->kind->program, adoption->way_back);
    if (takeover->request->is_dry_run)
        puts("\nThis was a dry run, and nothing was changed.");
    else
        printf("\nAdopted. Start \"%s run\" with the same config and flags.\n",
               takeover->kind->program);
}

bool adopt_command(Arena *arena, const Options *options, const SourceKind *kind,
                   const AdoptRequest *request, Error *error)
{
    if (!options->snapshot.streams)
        return FAIL(error, ERROR_CONFIG,
                    "With this snapshot.mode there is no stream to take over. Choose another.");
    Options looking = *options;
    looking.database.only_looks = true;
    looking.kafka.bootstrap_servers = request->brokers;
    Takeover takeover = {
        options,
        kind,
        request,
        .adoption = {arena, &looking, request->at, .survey.arena = arena, .report.allocator = HEAP},
        .differences.allocator = HEAP,
        .topics.differences = &takeover.differences};
    bool done = look_at_destination(arena, options, error) && plan(&takeover, error) &&
                (request->is_dry_run || carry_out(&takeover, error));
    if (done)
        print_report(&takeover);
    if (takeover.consumer)
        rd_kafka_destroy(takeover.consumer);
    json_object_put(takeover.adoption.offset);
    json_object_put(takeover.adoption.position);
    buffer_free(&takeover.adoption.report);
    buffer_free(&takeover.differences);
    return done;
}
