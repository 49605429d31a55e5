#include "row_tally.h"

static void read_image(const TableMap *map, Bytes present, Cursor *rows, Bytes *values)
{
    size_t present_count = 0;
    for (size_t i = 0; i < map->column_count; i++)
        present_count += bit_is_set(present, i);
    Bytes nulls = cursor_take(rows, (present_count + 7) / 8);
    for (size_t i = 0, present_index = 0; i < map->column_count; i++)
        values[i] = bit_is_set(present, i) && !bit_is_set(nulls, present_index++)
                        ? logged_value_take(&map->columns[i], rows)
                        : (Bytes){NULL, 0};
}

bool row_tally_take(Arena *scratch, const Event *event, RowsKind kind, const TableMap *map,
                    int64_t limit, RowTally *tally)
{
    RowsBody body;
    if (kind.is_partial || event->is_damaged || !rows_parse(event, kind, scratch, &body) ||
        body.width != map->column_count)
        return false;
    Bytes *first = ARENA_NEW(scratch, Bytes, map->column_count);
    Bytes *second = ARENA_NEW(scratch, Bytes, map->column_count);
    *tally = (RowTally){0};
    for (; body.rows.rest.length > 0 && tally->count < limit; tally->count++) {
        size_t unread = body.rows.rest.length;
        read_image(map, body.first, &body.rows, first);
        if (kind.operation == OPERATION_UPDATE)
            read_image(map, body.second, &body.rows, second);
        if (body.rows.failed || body.rows.rest.length == unread)
            return false;
    }
    tally->has_more = body.rows.rest.length > 0;
    tally->last_moves_key = kind.operation == OPERATION_UPDATE && map->key_count == 0;
    for (size_t i = 0; kind.operation == OPERATION_UPDATE && i < map->key_count; i++)
        tally->last_moves_key =
            tally->last_moves_key || !bytes_equal(first[map->key[i]], second[map->key[i]]);
    return true;
}
