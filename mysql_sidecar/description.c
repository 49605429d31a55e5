#include "description.h"

#include "runtime/json.h"

#include <strings.h>

/* A column is an array, since descriptions are many: name, type, nullability, then any default,
 * with `true` for the current time. */
enum { NAME, TYPE, NULLABLE, DEFAULT };

const DescribedColumn *description_find(const Description *description, const char *column)
{
    for (size_t i = 0; i < description->column_count; i++)
        if (strcasecmp(description->columns[i].name, column) == 0)
            return &description->columns[i];
    return NULL;
}

static void add_comments(json_object *root, const Description *description)
{
    json_object *comments = json_object_new_object();
    for (size_t i = 0; i < description->column_count; i++)
        if (description->columns[i].comment)
            json_set_text(comments, description->columns[i].name, description->columns[i].comment);
    if (json_object_object_length(comments) > 0)
        json_object_object_add(root, "comments", comments);
    else
        json_object_put(comments);
}

const char *description_format(Arena *arena, const Description *description)
{
    json_object *root = json_object_new_object();
    json_object *columns = json_object_new_array();
    json_object *key = json_object_new_array();
    json_object_object_add(root, "kind", json_object_new_int((int)description->kind));
    json_object_object_add(root, "columns", columns);
    json_object_object_add(root, "key", key);
    if (description->is_partial)
        json_object_object_add(root, "partial", json_object_new_boolean(true));
    for (size_t i = 0; i < description->column_count; i++) {
        const DescribedColumn *described = &description->columns[i];
        json_object *column = json_object_new_array();
        json_object_array_add(columns, column);
        json_object_array_add(column, json_object_new_string(described->name));
        json_object_array_add(column, json_object_new_string(described->type));
        json_object_array_add(column, json_object_new_boolean(described->nullable));
        if (described->default_text || described->defaults_to_now)
            json_object_array_add(column, described->default_text
                                              ? json_object_new_string(described->default_text)
                                              : json_object_new_boolean(true));
    }
    add_comments(root, description);
    for (size_t i = 0; !description->key_is_logged && i < description->key_count; i++)
        json_object_array_add(key, json_object_new_string(description->key[i]));
    const char *text = arena_copy_text(arena, json_text(root));
    json_object_put(root);
    return text;
}

/* NULL where the item is not a string. */
static const char *text_at(Arena *arena, json_object *array, size_t index)
{
    json_object *item =
        index < json_item_count(array) ? json_object_array_get_idx(array, index) : NULL;
    return json_object_is_type(item, json_type_string)
               ? arena_copy_text(arena, json_object_get_string(item))
               : NULL;
}

Description description_parse(Arena *arena, const char *text)
{
    json_object *root = json_tokener_parse(text);
    json_object *columns = json_object_object_get(root, "columns");
    json_object *key = json_object_object_get(root, "key");
    Description description = {
        .kind = (TableKind)json_object_get_int(json_object_object_get(root, "kind")),
        .is_partial = json_object_get_boolean(json_object_object_get(root, "partial"))};
    for (size_t i = 0; i < json_item_count(columns); i++) {
        json_object *item = json_object_array_get_idx(columns, i);
        DescribedColumn column = {.name = text_at(arena, item, NAME),
                                  .type = text_at(arena, item, TYPE),
                                  .default_text = text_at(arena, item, DEFAULT)};
        column.defaults_to_now = !column.default_text && json_item_count(item) > DEFAULT;
        if (!column.name || !column.type)
            continue;
        column.nullable = json_object_get_boolean(json_object_array_get_idx(item, NULLABLE));
        const char *comment =
            json_member_text(json_object_object_get(root, "comments"), column.name);
        column.comment = *comment ? arena_copy_text(arena, comment) : NULL;
        *ARENA_PUSH(arena, description.columns, description.column_count) = column;
    }
    for (const char *name; (name = text_at(arena, key, description.key_count));)
        *ARENA_PUSH(arena, description.key, description.key_count) = name;
    json_object_put(root);
    return description;
}

bool declared_type_is(const char *declared, const char *name)
{
    return strcspn(declared, "( ") == strlen(name) && strncmp(declared, name, strlen(name)) == 0;
}
