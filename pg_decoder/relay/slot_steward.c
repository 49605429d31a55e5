#include "slot_steward.h"

#include "runtime/system.h"
#include "server_checks.h"
#include "slot.h"
#include "slot_copy.h"
#include "tables.h"

#include <stdlib.h>

static bool check_idle(const SlotFacts *slot, const char *name, Error *error)
{
    return !slot->is_active ||
           FAIL(
               error, ERROR_TRANSIENT,
               "The slot \"%s\" is active, so Debezium or another reader is still running. Stop it "
               "first. In Kafka Connect that is PUT /connectors/NAME/stop; a pause is not enough.",
               name);
}

static bool check_stopped(const Options *options, TaskState state, Error *error)
{
    (void)state;
    const char *name = options->database.slot_name;
    PGconn *connection = connection_open(options, error);
    SlotFacts slot;
    bool is_stopped = connection && slot_find_when_idle(connection, name, &slot, error) &&
                      check_idle(&slot, name, error);
    PQfinish(connection);
    return is_stopped;
}

static bool check_adoptable(PGconn *connection, const char *name, SlotFacts *slot, Error *error)
{
    SlotName copy_name = slot_name_of_copy(name);
    SlotFacts copy;
    if (!slot_find(connection, name, slot, error) ||
        !slot_find(connection, copy_name.text, &copy, error))
        return false;
    if (!slot->is_here)
        return FAIL(
            error, ERROR_CONFIG,
            "The database has no logical slot \"%s\", and without one its past changes cannot be "
            "decoded. Check slot.name and database.dbname, or start anew with run.",
            name);
    if (slot->is_lost)
        return FAIL(
            error, ERROR_PERMANENT,
            "The server has invalidated the slot \"%s\", so changes are gone. Drop it, and start "
            "anew with run.",
            name);
    return check_idle(slot, name, error) && (slot->has_own_plugin || !copy.exists ||
                                             FAIL(error, ERROR_PERMANENT,
                                                  "The slot \"%s\" was adopted before, for another "
                                                  "destination: its copy \"%s\" exists. "
                                                  "Remove that with drop and that destination, or "
                                                  "adopt the copy with --set slot.name=%s.",
                                                  name, copy_name.text, copy_name.text));
}

/* As PostgreSQL writes it, or as the number in Debezium's records. */
static Lsn parse_typed_lsn(const char *text)
{
    static const char hex[] = "0123456789abcdefABCDEF";
    size_t high = strspn(text, hex);
    size_t low = text[high] == '/' ? strspn(text + high + 1, hex) : 0;
    if (high >= 1 && high <= 8 && low >= 1 && low <= 8 && !text[high + 1 + low])
        return lsn_parse(text);
    return text[strspn(text, "0123456789")] ? 0 : strtoull(text, NULL, 10);
}

static bool start_at_typed(Adoption *adoption, const SlotFacts *slot, WalPosition *position,
                           Error *error)
{
    position->lsn = parse_typed_lsn(adoption->at);
    if (!position->lsn)
        return FAIL(error, ERROR_CONFIG, "--at: \"%.200s\" is not a position such as 16/B374D848.",
                    adoption->at);
    return position->lsn >= slot->confirmed ||
           FAIL(error, ERROR_PERMANENT,
                "The slot is at " LSN_FORMAT " already, and cannot go back to " LSN_FORMAT ".",
                LSN_PARTS(slot->confirmed), LSN_PARTS(position->lsn));
}

static uint64_t number_in(json_object *offset, const char *name)
{
    return json_object_get_uint64(json_object_object_get(offset, name));
}

/* An offset travels with a record, so its last commit is the one before that record's own. */
static bool start_at_offset(Adoption *adoption, const SlotFacts *slot, WalPosition *position,
                            Error *error)
{
    json_object *offset = adoption->offset;
    const char *kind = json_member_text(offset, "messageType");
    Lsn last_change = number_in(offset, "lsn_proc");
    uint64_t count = number_in(offset, "lsn_events_processed");
    if (!number_in(offset, "lsn") && !last_change)
        return FAIL(error, ERROR_CONFIG, "The offset %.2000s is not one of PostgreSQL.",
                    json_text(offset));
    position->last_commit = number_in(offset, "lsn_commit");
    position->lsn =
        position->last_commit > slot->confirmed ? position->last_commit : slot->confirmed;
    if (strcmp(kind, "INSERT") == 0 || strcmp(kind, "UPDATE") == 0 || strcmp(kind, "DELETE") == 0)
        position->adopted =
            (AdoptedChange){(uint32_t)number_in(offset, "txId"), last_change, count ? count : 1};
    if (slot->confirmed > position->last_commit && slot->confirmed > number_in(offset, "lsn"))
        buffer_put_text(&adoption->report,
                        "The slot is past that offset, since Debezium confirms more than Connect "
                        "has stored. If "
                        "instead the slot was made anew, the changes in between are gone.\n");
    return true;
}

static bool choose_start(Adoption *adoption, const SlotFacts *slot, WalPosition *position,
                         Error *error)
{
    if (adoption->at)
        return start_at_typed(adoption, slot, position, error);
    position->lsn = slot->confirmed;
    /* Debezium cannot have read such a slot, so it may have been made after Debezium's end. */
    if (slot->has_own_plugin)
        return !adoption->offset || slot->confirmed <= number_in(adoption->offset, "lsn") ||
               FAIL(error, ERROR_PERMANENT,
                    "The slot is past Debezium's offset, so the changes in between would be "
                    "missing. "
                    "If they are not needed, add --at " LSN_FORMAT ".",
                    LSN_PARTS(slot->confirmed));
    if (adoption->offset)
        return start_at_offset(adoption, slot, position, error);
    if (adoption->lacks_offset)
        return FAIL(error, ERROR_CONFIG, "%s The slot is at " LSN_FORMAT ".",
                    adoption->lacks_offset, LSN_PARTS(slot->confirmed));
    buffer_put_text(
        &adoption->report,
        "No offset.storage.topic is set, so only the slot counts: its reader's last changes "
        "may come again, and nothing shows whether a snapshot was finished.\n");
    return true;
}

static void take_finding(void *context, const PGresult *notice)
{
    const char *level = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
    const char *text = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    if (level && text && *text && strcmp(level, "INFO") == 0)
        survey_add(context, (Finding)*text, text + 1);
    else if (text)
        log_line("%s", text);
}

/* All that a run's start does, on a temporary copy, so what would stop that is met now. */
static bool rehearse(PGconn *connection, Adoption *adoption, const WalPosition *position,
                     Error *error)
{
    Options options = *adoption->options;
    SlotName copy = slot_name_for_looking(connection);
    const char *original = options.database.slot_name;
    options.database.slot_name = copy.text;
    if (!tables_take_census(
            connection, &options,
            position->follows_publication ? options.database.publication_name : NULL, error) ||
        !slot_copy(connection, original, copy.text, true, error))
        return false;
    PQsetNoticeReceiver(connection, take_finding, &adoption->survey);
    return slot_survey(connection, &options, position, error);
}

static void describe(Adoption *adoption, const SlotFacts *slot, const WalPosition *position)
{
    const DatabaseOptions *options = &adoption->options->database;
    const char *name = options->slot_name;
    SlotName copy = slot_name_of_copy(name);
    adoption->position =
        wal_position_to_json(position, options->dbname, slot->has_own_plugin ? name : copy.text);
    buffer_format(&adoption->report, "Rowcast goes on from " LSN_FORMAT ", with no snapshot, in ",
                  LSN_PARTS(position->lsn));
    if (slot->has_own_plugin) {
        buffer_format(&adoption->report, "the slot \"%s\".\n", name);
        return;
    }
    json_set_text(adoption->position, POSITION_ORIGINAL_SLOT, name);
    buffer_format(&adoption->report,
                  "\"%s\", a copy of the slot \"%s\". Leave slot.name as it is.\n", copy.text,
                  name);
    adoption->way_back =
        arena_format(adoption->arena,
                     "That needs the old slot, which makes the server keep ALL its WAL from now "
                     "on, until the disk is "
                     "full. Once you are sure, run:\n    SELECT pg_drop_replication_slot('%s');",
                     name);
}

static bool plan(Adoption *adoption, Error *error)
{
    const Options *options = adoption->options;
    PGconn *connection = connection_open(options, error);
    ServerState server = {0};
    SlotFacts slot;
    WalPosition position = {0};
    bool is_planned = connection && server_check(connection, options, &position, &server, error) &&
                      check_adoptable(connection, options->database.slot_name, &slot, error) &&
                      choose_start(adoption, &slot, &position, error) &&
                      server_find_end(connection, &server.flushed, error);
    position.system_id = server.system_id;
    position.timeline = server.timeline;
    position.is_from_standby = server.is_standby;
    position.follows_publication = server.follows_publication;
    is_planned = is_planned &&
                 ((position.lsn <= server.flushed && position.adopted.lsn <= server.flushed) ||
                  FAIL(error, ERROR_PERMANENT,
                       "The position is past the end of this server's log, " LSN_FORMAT
                       ". Check database.hostname and database.port.",
                       LSN_PARTS(server.flushed))) &&
                 rehearse(connection, adoption, &position, error);
    if (is_planned)
        describe(adoption, &slot, &position);
    PQfinish(connection);
    return is_planned;
}

/* A copy does not inherit the failover flag. */
static bool copy_for_good(PGconn *connection, const Options *options, json_object *position,
                          Error *error)
{
    const char *original = options->database.slot_name;
    SlotName copy = slot_name_of_copy(original);
    SlotFacts slot;
    if (!slot_find(connection, original, &slot, error) || !check_idle(&slot, original, error) ||
        !(slot.confirmed <= lsn_parse(json_member_text(position, "lsn")) ||
          FAIL(error, ERROR_TRANSIENT, "The slot \"%s\" has moved meanwhile. Stop its reader.",
               original)) ||
        !slot_copy(connection, original, copy.text, false, error))
        return false;
    bool fails_over = slot.fails_over || (options->database.failover_slot &&
                                          PQserverVersion(connection) >= FIRST_WITH_FAILOVER_SLOTS);
    if (!fails_over || slot_enable_failover(connection, copy.text, error))
        return true;
    Error failure;
    if (!slot_drop(connection, copy.text, &failure))
        error_add(error, error->kind, "%s Run SELECT pg_drop_replication_slot('%s');",
                  failure.message, copy.text);
    return false;
}

static bool take(const Options *options, json_object *position, Error *error)
{
    if (!json_object_object_get(position, POSITION_ORIGINAL_SLOT))
        return true;
    PGconn *connection = connection_open(options, error);
    bool taken = connection && copy_for_good(connection, options, position, error);
    PQfinish(connection);
    return taken;
}

static bool judge_holding(PGconn *connection, Arena *arena, const Options *options,
                          json_object *position, Holding *holding, Error *error)
{
    const char *recorded = json_member_text(position, "slot");
    const char *configured = options->database.slot_name;
    ServerState server = {0};
    SlotFacts slot;
    SlotFacts named;
    if (!server_identify(connection, &server, error) ||
        !slot_find(connection, recorded, &slot, error) ||
        !slot_find(connection, configured, &named, error))
        return false;
    bool is_from_here =
        number_in(position, "system_id") == server.system_id &&
        strcmp(json_member_text(position, "database"), options->database.dbname) == 0;
    /* A position is stored before it is confirmed, so a slot that is past it has another reader. */
    Lsn stored = lsn_parse(json_member_text(position, "lsn"));
    if (is_from_here && slot.is_here && slot.has_own_plugin &&
        (!stored || slot.confirmed <= stored))
        holding->slot = recorded;
    if (*recorded && !is_from_here)
        holding->remark =
            arena_format(arena,
                         "The position is from another server or database, so no slot is dropped. "
                         "If the slot \"%s\" is still there, drop it by hand.",
                         recorded);
    else if (named.exists && (!holding->slot || strcmp(recorded, configured) != 0))
        holding->remark = arena_format(
            arena,
            "The slot \"%s\" stays, since this destination has no record of it as its own. "
            "If nothing needs it, run SELECT pg_drop_replication_slot('%s');",
            configured, configured);
    return !holding->slot || (slot_find_when_idle(connection, recorded, &slot, error) &&
                              check_idle(&slot, recorded, error));
}

static bool find_holding(Arena *arena, const Options *options, json_object *position,
                         Holding *holding, Error *error)
{
    PGconn *connection = connection_open(options, error);
    bool found = connection && judge_holding(connection, arena, options, position, holding, error);
    PQfinish(connection);
    return found;
}

static bool drop_slot(const Options *options, const char *slot, Error *error)
{
    PGconn *connection = connection_open(options, error);
    PGresult *dropped =
        connection ? connection_query_about(connection, "drop the slot",
                                            "SELECT pg_drop_replication_slot(%s)", slot, error)
                   : NULL;
    bool done = dropped != NULL;
    PQclear(dropped);
    PQfinish(connection);
    return done;
}

static bool follows_publication(const Options *options, bool *follows, Error *error)
{
    PGconn *connection = connection_open_for_reading(options, error);
    ServerState server = {0};
    bool is_known = connection && server_check_publication(connection, options, &(WalPosition){0},
                                                           &server, error);
    *follows = server.follows_publication;
    PQfinish(connection);
    return is_known;
}

const Steward SLOT_STEWARD = {check_stopped, plan,      take,
                              find_holding,  drop_slot, follows_publication};
