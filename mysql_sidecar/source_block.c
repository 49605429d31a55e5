#include "source_block.h"

#include <time.h>

#define OPTIONAL_OF(schema_type) \
    { \
        .type = (schema_type), .optional = true \
    }

static const SourceField FIELDS[SOURCE_FIELD_COUNT] = {
    {"table", OPTIONAL_OF(SCHEMA_STRING), SOURCE_FIELD_TABLE, 0},
    {"server_id", {.type = SCHEMA_INT64}, SOURCE_FIELD_OF_MOMENT, SOURCE_SERVER_ID},
    {"gtid", OPTIONAL_OF(SCHEMA_STRING), SOURCE_FIELD_OF_MOMENT, SOURCE_GTID},
    {"file", {.type = SCHEMA_STRING}, SOURCE_FIELD_OF_MOMENT, SOURCE_FILE},
    {"pos", {.type = SCHEMA_INT64}, SOURCE_FIELD_OF_MOMENT, SOURCE_OFFSET},
    {"row", {.type = SCHEMA_INT32}, SOURCE_FIELD_OF_CHANGE, SOURCE_ROW},
    {"thread", OPTIONAL_OF(SCHEMA_INT64), SOURCE_FIELD_OF_MOMENT, SOURCE_THREAD},
    {"query", OPTIONAL_OF(SCHEMA_STRING), SOURCE_FIELD_NULL, SOURCE_QUERY},
};

void source_block_lay_out(SourceLayout *layout, bool is_mariadb, bool has_query)
{
    memcpy(layout->fields, FIELDS, sizeof FIELDS);
    /* Not of the moment, or each table's plan would keep a copy of its longest statement. */
    if (has_query)
        layout->fields[SOURCE_FIELD_COUNT - 1].kind = SOURCE_FIELD_OF_CHANGE;
    layout->connector = (Connector){
        .name = is_mariadb ? "mariadb" : "mysql",
        .sequence = {"sequence", OPTIONAL_OF(SCHEMA_STRING), SOURCE_FIELD_NULL, 0},
        .fields = layout->fields,
        .field_count = SOURCE_FIELD_COUNT,
    };
}

void source_block_lay_out_for(SourceLayout *layout, const Options *options, bool is_mariadb)
{
    const char *class = options->connector_class;
    source_block_lay_out(layout, class ? strstr(class, "MariaDb") != NULL : is_mariadb,
                         options->include_query);
}

void source_block_begin(SourceBlock *block, const Group *group, bool is_mariadb)
{
    if (group->start.has_gtid)
        gtid_format(&group->start.gtid, is_mariadb, block->gtid);
    block->cells[SOURCE_GTID] = cell_of_text_or_null(group->start.has_gtid ? block->gtid : NULL);
    block->cells[SOURCE_FILE] = cell_of_text(group->file);
    block->cells[SOURCE_THREAD] =
        group->thread < 0 || is_mariadb ? cell_of_state(CELL_NULL) : cell_of_integer(group->thread);
    block->cells[SOURCE_QUERY].state = CELL_NULL;
    block->commit_micros = group->start.commit_micros;
}

void source_block_move_to(SourceBlock *block, const Event *event, Encoder *encoder)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    block->cells[SOURCE_SERVER_ID] = cell_of_integer(event->server_id);
    block->cells[SOURCE_OFFSET] = cell_of_integer((int64_t)event->offset);
    block->cells[SOURCE_ROW] = cell_of_integer(0);
    /* Debezium gives a statement's time in whole milliseconds. */
    int64_t micros =
        block->commit_micros ? block->commit_micros : event->seconds * MICROS_PER_SECOND;
    encoder_set_moment(encoder,
                       &(Moment){block->cells,
                                 event_is_query(event->type) ? micros / 1000 * 1000 : micros,
                                 now.tv_sec * INT64_C(1000000000) + now.tv_nsec});
}

void source_block_for_snapshot(SourceBlock *block, const LogPlace *place, uint32_t server_id,
                               Encoder *encoder)
{
    source_block_begin(block, &(Group){.thread = -1}, false);
    block->cells[SOURCE_FILE] = cell_of_text(place->file);
    source_block_move_to(
        block,
        &(Event){.offset = place->offset, .server_id = server_id, .seconds = (uint32_t)time(NULL)},
        encoder);
}

Bytes source_block_transaction(SourceBlock *block, const Group *group)
{
    if (group->start.has_gtid)
        return bytes_of_text(block->gtid);
    char *end = copy_text(copy_text(copy_text(block->place, "file="), group->file), ",pos=");
    return cell_of_span(block->place, digits_of_unsigned(end, group->first.offset)).bytes;
}
