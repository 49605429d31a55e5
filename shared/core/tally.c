#include "core/tally.h"

#include "core/java_map.h"

typedef struct TableCount {
    TallyName name;
    int64_t count;
    struct TableCount *next; /* in its bucket */
} TableCount;

TallyName tally_name(const char *text)
{
    return (TallyName){text, java_string_hash(bytes_of_text(text))};
}

static TableCount *find(const Tally *tally, TallyName table)
{
    TableCount *found = tally->buckets[table.hash % TALLY_BUCKET_COUNT];
    while (found && strcmp(found->name.text, table.text) != 0)
        found = found->next;
    return found;
}

static TableCount *find_or_add(Tally *tally, TallyName table)
{
    TableCount **bucket = &tally->buckets[table.hash % TALLY_BUCKET_COUNT];
    TableCount *found = find(tally, table);
    if (!found) {
        found = arena_take(&tally->arena, sizeof *found);
        *found = (TableCount){{arena_copy_text(&tally->arena, table.text), table.hash}, 0, *bucket};
        *bucket = found;
        *ARENA_PUSH(&tally->arena, tally->tables, tally->table_count) = found;
    }
    return found;
}

int64_t tally_add(Tally *tally, TallyName table)
{
    tally->total++;
    return ++find_or_add(tally, table)->count;
}

void tally_take_back(Tally *tally, TallyName table, int64_t count)
{
    tally->total -= count;
    if (count > 0 && (find_or_add(tally, table)->count -= count) == 0) {
        /* These were its first events, so it is the newest of all and of its bucket. */
        tally->buckets[table.hash % TALLY_BUCKET_COUNT] = tally->tables[--tally->table_count]->next;
    }
}

int64_t tally_count(const Tally *tally, TallyName table)
{
    const TableCount *found = find(tally, table);
    return found ? found->count : 0;
}

void tally_resume(Tally *tally, TallyName table, int64_t total, int64_t count)
{
    tally->total = total;
    find_or_add(tally, table)->count = count;
}

Cell tally_by_table(Tally *tally)
{
    Arena *arena = &tally->arena;
    uint32_t *hashes = arena_take(arena, tally->table_count * sizeof *hashes);
    for (size_t i = 0; i < tally->table_count; i++)
        hashes[i] = tally->tables[i]->name.hash;
    const size_t *order = java_map_order(arena, hashes, tally->table_count);
    Cell *items = arena_take(arena, tally->table_count * sizeof *items);
    for (size_t i = 0; i < tally->table_count; i++) {
        const TableCount *table = tally->tables[order[i]];
        items[i] =
            CELL_OF_FIELDS(arena, cell_of_text(table->name.text), cell_of_integer(table->count));
    }
    return cell_of_list(items, tally->table_count);
}

void tally_clear(Tally *tally)
{
    for (size_t i = 0; i < tally->table_count; i++)
        tally->buckets[tally->tables[i]->name.hash % TALLY_BUCKET_COUNT] = NULL;
    tally->total = 0;
    tally->table_count = 0;
    arena_reset(&tally->arena);
}
