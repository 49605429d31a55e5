#include "errant.h"

#include "catalog.h"
#include "event_bodies.h"
#include "log_scan.h"
#include "logged_statement.h"
#include "origins.h"
#include "payload.h"
#include "runtime/system.h"
#include "table_map.h"

typedef struct Search {
    Server *server;
    Charsets *charsets;
    Origins origins;
    const GtidSet *delivered;
    const LogPlace *end;
    Arena scratch;
    PayloadReader payloads;

    GroupStart group;
    bool group_is_own;
    bool has_own_rows;
    Gtid own;
    LogPlace after_own_rows;
    bool is_overtaken;
} Search;

static bool is_own(const Server *server, const Gtid *gtid)
{
    char text[GTID_TEXT_MAX];
    gtid_format(gtid, server->is_mariadb, text);
    return server->is_mariadb ? gtid->server == server->own_id
                              : strncmp(text, server->identity, strlen(server->identity)) == 0;
}

static bool note_change(Search *search, TableName name, Error *error)
{
    Match captured = catalog_has_table(search->origins.options, name, error);
    search->has_own_rows = search->has_own_rows || captured == MATCH_YES;
    return captured != MATCH_FAILED;
}

static bool note_truncate(Search *search, const Event *event, Error *error)
{
    Statement statement;
    return logged_statement_read(search->server, search->charsets, event, &search->scratch,
                                 &statement, error) &&
           (statement.verb != VERB_TRUNCATE || statement.target_count == 0 ||
            note_change(search, statement.targets[0].name, error));
}

static bool note_table(void *context, const Event *event, Error *error)
{
    Search *search = context;
    TableMapHeader header;
    if (event->type == EVENT_TRANSACTION_PAYLOAD)
        return payload_unpack(&search->payloads, event, note_table, search, error);
    arena_reset(&search->scratch);
    if (event_is_query(event->type))
        return note_truncate(search, event, error);
    if (event->type != EVENT_TABLE_MAP || !table_map_parse_header(event->body, &header))
        return true;
    TableName name = {arena_copy(&search->scratch, header.database.data, header.database.length),
                      arena_copy(&search->scratch, header.table.data, header.table.length)};
    return note_change(search, name, error);
}

static bool starts_group(Search *search, const Event *event)
{
    return event_starts_group(event->type) && group_start_parse(event, &search->group) &&
           search->group.has_gtid;
}

static ScanStep go_on(Search *search, bool is_found, const LogPlace *next, Error *error)
{
    return !server_keep_lock(search->server, error)                ? SCAN_FAILED
           : is_found || log_place_compare(next, search->end) >= 0 ? SCAN_DONE
                                                                   : SCAN_GO_ON;
}

static ScanStep seek_own_rows(void *context, const Event *event, const LogPlace *next, Error *error)
{
    Search *search = context;
    if (starts_group(search, event)) {
        Match followed = origins_follow(&search->origins, &search->group.gtid, error);
        if (followed == MATCH_FAILED)
            return SCAN_FAILED;
        search->own = search->group.gtid;
        search->group_is_own = followed == MATCH_YES && is_own(search->server, &search->own);
    }
    if (search->group_is_own && !note_table(search, event, error))
        return SCAN_FAILED;
    log_place_copy(&search->after_own_rows, next);
    return go_on(search, search->has_own_rows, next, error);
}

static ScanStep seek_delivered(void *context, const Event *event, const LogPlace *next,
                               Error *error)
{
    Search *search = context;
    const Gtid *gtid = &search->group.gtid;
    search->is_overtaken =
        log_place_compare(next, &search->after_own_rows) > 0 && starts_group(search, event) &&
        gtid_set_covers(search->delivered, &(GtidSet){search->server->is_mariadb,
                                                      &(GtidRange){*gtid, gtid->number}, 1});
    return go_on(search, search->is_overtaken, next, error);
}

Match errant_find(Server *server, const Options *options, const GtidSet *delivered,
                  const LogPlace *end, Gtid *found, Error *error)
{
    Charsets charsets = {0};
    Search search = {server,
                     &charsets,
                     {.options = options, .is_mariadb = server->is_mariadb},
                     delivered,
                     end,
                     .scratch.allocator = HEAP,
                     .payloads.buffer.allocator = HEAP};
    bool scanned = charsets_load(&charsets, server->client, error) &&
                   log_scan_after(server->options, delivered, seek_own_rows, &search, error);
    if (scanned && search.has_own_rows) {
        LogPlace start = dump_start_for(search.after_own_rows);
        scanned = log_scan(server->options, &start, seek_delivered, &search, error);
    }
    payload_reader_free(&search.payloads);
    arena_free(&search.scratch);
    charsets_free(&charsets);
    *found = search.own;
    return !scanned ? MATCH_FAILED : search.is_overtaken ? MATCH_YES : MATCH_NO;
}
