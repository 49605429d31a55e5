#include "descriptions.h"

#include "catalog.h"
#include "core/checksum.h"
#include "runtime/system.h"

#include <stdio.h>
#include <strings.h>

/* The checksum is part of the stored format: it says which part holds a table. */
static size_t part_of(const char *key)
{
    return checksum_of(bytes_of_text(key)) % DESCRIPTION_PART_COUNT;
}

static const char *part_name(size_t index, char name[4])
{
    snprintf(name, 4, "%zu", index % DESCRIPTION_PART_COUNT);
    return name;
}

void descriptions_init(Descriptions *descriptions, const Options *options, Server *server,
                       Charsets *charsets, json_object *parts)
{
    *descriptions = (Descriptions){.options = options,
                                   .server = server,
                                   .lookahead = {.server = server, .charsets = charsets},
                                   .version = 1};
    for (size_t i = 0; i < DESCRIPTION_PART_COUNT; i++) {
        descriptions->parts[i] =
            json_object_get(json_object_object_get(parts, part_name(i, (char[4]){0})));
        descriptions->is_shared[i] = true;
    }
}

void descriptions_free(Descriptions *descriptions)
{
    for (size_t i = 0; i < DESCRIPTION_PART_COUNT; i++)
        json_object_put(descriptions->parts[i]);
    lookahead_free(&descriptions->lookahead);
    *descriptions = (Descriptions){0};
}

json_object *descriptions_share(Descriptions *descriptions)
{
    json_object *parts = json_object_new_object();
    for (size_t i = 0; i < DESCRIPTION_PART_COUNT; i++) {
        if (descriptions->parts[i])
            json_object_object_add(parts, part_name(i, (char[4]){0}),
                                   json_object_get(descriptions->parts[i]));
        descriptions->is_shared[i] = true;
    }
    return parts;
}

/* NULL text removes the entry. */
static void store(Descriptions *descriptions, const char *key, const char *text)
{
    size_t index = part_of(key);
    json_object **part = &descriptions->parts[index];
    if (strcmp(json_member_text(*part, key), text ? text : "") == 0)
        return;
    if (descriptions->is_shared[index]) {
        json_object *copy = json_object_new_object();
        JSON_FOR_EACH(*part, entry)
            json_object_object_add(copy, entry.key, json_object_get(entry.val));
        json_object_put(*part);
        *part = copy;
        descriptions->is_shared[index] = false;
    }
    if (text)
        json_set_text(*part, key, text);
    else
        json_object_object_del(*part, key);
    descriptions->version++;
}

const char *descriptions_find(const Descriptions *descriptions, TableName name)
{
    Arena arena = {.allocator = HEAP};
    const char *key = table_name_key(&arena, name);
    const char *text =
        json_object_get_string(json_object_object_get(descriptions->parts[part_of(key)], key));
    arena_free(&arena);
    return text;
}

void descriptions_forget(Descriptions *descriptions, TableName name)
{
    Arena arena = {.allocator = HEAP};
    store(descriptions, table_name_key(&arena, name), NULL);
    arena_free(&arena);
}

void descriptions_forget_database(Descriptions *descriptions, const char *database)
{
    Arena arena = {.allocator = HEAP};
    const char *prefix = table_name_key(&arena, (TableName){database, ""});
    json_object *before = descriptions_share(descriptions);
    JSON_FOR_EACH(before, part)
        JSON_FOR_EACH(part.val, entry)
            if (strncmp(entry.key, prefix, strlen(prefix)) == 0)
                store(descriptions, entry.key, NULL);
    json_object_put(before);
    arena_free(&arena);
}

bool refuse_versioned(TableName name, Error *error)
{
    return FAIL(error, ERROR_PERMANENT,
                "Table %s.%s has system versioning, whose log shows a delete as an update and old "
                "versions as new rows. Leave it out with table.exclude.list.",
                name.database, name.table);
}

bool descriptions_read_all(Descriptions *descriptions, Error *error)
{
    Arena list = {.allocator = HEAP};
    Arena arena = {.allocator = HEAP};
    TableName *names;
    size_t count;
    bool read = catalog_list(descriptions->server, descriptions->options, catalog_has_table, &list,
                             &names, &count, error);
    for (size_t taken; read && count > 0; names += taken, count -= taken) {
        Description *found = ARENA_NEW(&arena, Description, CATALOG_BATCH_MAX);
        taken = catalog_describe_some(descriptions->server, &arena, names, count, found, error);
        read = taken > 0;
        for (size_t i = 0; read && i < taken; i++) {
            read = found[i].kind != TABLE_VERSIONED || refuse_versioned(names[i], error);
            if (read)
                store(descriptions, table_name_key(&arena, names[i]),
                      description_format(&arena, &found[i]));
        }
        arena_reset(&arena);
    }
    arena_free(&arena);
    arena_free(&list);
    return read;
}

static void add_untouched(Arena *arena, Description *result, const Description *from,
                          const char **touched, size_t touched_count)
{
    for (const DescribedColumn *column = from->columns; column < from->columns + from->column_count;
         column++) {
        bool holds = !description_find(result, column->name);
        for (size_t i = 0; i < touched_count && holds; i++)
            holds = strcasecmp(touched[i], column->name) != 0;
        if (holds)
            *ARENA_PUSH(arena, result->columns, result->column_count) = *column;
    }
}

static void add_stated(Arena *arena, Description *result, const Description *earlier,
                       const Statement *statement)
{
    for (size_t i = 0; i < statement->stated_count; i++) {
        const StatedColumn *stated = &statement->stated_columns[i];
        const DescribedColumn *former =
            stated->former ? description_find(earlier, stated->former) : NULL;
        DescribedColumn column =
            former && stated->keeps_default
                ? *former
                : (DescribedColumn){.type = former ? former->type : stated->type};
        column.name = stated->name;
        if (column.type && !description_find(result, column.name))
            *ARENA_PUSH(arena, result->columns, result->column_count) = column;
    }
}

/* Where the catalog has moved on, a fact is known if no later statement touches it, if it was
 * known before and this statement does not, or if this one states it. The event alone describes the
 * rest. */
static Description merge(Arena *arena, const Description *earlier, const Statement *statement,
                         const Description *today, const LaterChanges *later)
{
    bool is_same_table = !later->replace_table;
    Description result = is_same_table && !later->change_keys ? *today
                         : !statement->may_change_keys        ? *earlier
                                                              : (Description){0};
    result.is_partial = true;
    result.kind = statement->versioning == VERSIONING_ADDED     ? TABLE_VERSIONED
                  : statement->versioning == VERSIONING_DROPPED ? TABLE_ORDINARY
                  : is_same_table && !later->change_versioning  ? today->kind
                                                                : earlier->kind;
    result.columns = NULL;
    result.column_count = 0;
    if (is_same_table)
        add_untouched(arena, &result, today, later->columns, later->column_count);
    add_stated(arena, &result, earlier, statement);
    add_untouched(arena, &result, earlier, statement->redefined_columns,
                  statement->redefined_count);
    return result;
}

/* A later pair of the same RENAME may move the table on. */
static bool is_renamed_again(const Statement *statement, const Target *target)
{
    for (const Target *later = target + 1; later < statement->targets + statement->target_count;
         later++)
        if (table_names_equal(later->former, target->name))
            return true;
    return false;
}

bool descriptions_refresh(Descriptions *descriptions, const Statement *statement,
                          const Target *target, const LogPlace *place, Arena *arena,
                          Description *exact, Error *error)
{
    Match captured = catalog_has_table(descriptions->options, target->name, error);
    LogPlace end;
    LaterChanges later;
    if (captured == MATCH_FAILED ||
        !catalog_describe_at_end(descriptions->server, arena, target->name, captured == MATCH_YES,
                                 exact, &end, error) ||
        !lookahead_find(&descriptions->lookahead, target->name, place, &end, arena, &later, error))
        return false;
    if (exact->column_count == 0 || is_renamed_again(statement, target))
        later.any = later.replace_table = true;

    const char *earlier_text = descriptions_find(descriptions, target->former);
    bool starts_afresh =
        !earlier_text || (statement->verb == VERB_CREATE_TABLE && !statement->is_conditional);
    Description earlier = starts_afresh ? (Description){0} : description_parse(arena, earlier_text);
    Description known = later.any ? merge(arena, &earlier, statement, exact, &later) : *exact;
    if (later.any)
        *exact = (Description){0};
    if (target_is_renamed(target))
        descriptions_forget(descriptions, target->former);
    store(descriptions, table_name_key(arena, target->name),
          captured == MATCH_YES ? description_format(arena, &known) : NULL);
    return true;
}
