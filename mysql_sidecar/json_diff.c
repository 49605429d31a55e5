#include "json_diff.h"

#include "cursor.h"
#include "runtime/json.h"

#include <stdlib.h>

typedef enum Edit { EDIT_REPLACE, EDIT_INSERT, EDIT_REMOVE } Edit;

/* Where one step of a path leads among a node's children, or where its child would go. */
typedef struct Slot {
    JsonNode *parent;
    size_t index;
    Bytes key;
    bool exists;
} Slot;

static bool take_key(const char **path, Bytes *key, Arena *arena)
{
    if (**path != '"') {
        *key = (Bytes){*path, strcspn(*path, ".[")};
        *path += key->length;
        return true;
    }
    json_tokener *tokener = json_tokener_new();
    const char *end = *path + 1;
    while (*end && *end != '"')
        end += end[0] == '\\' && end[1] ? 2 : 1;
    end += *end == '"';
    json_object *string = json_tokener_parse_ex(tokener, *path, (int)(end - *path));
    *path = end;
    key->length = (size_t)json_object_get_string_len(string);
    key->data = arena_copy(arena, json_object_get_string(string), key->length);
    bool parsed = string != NULL;
    json_object_put(string);
    json_tokener_free(tokener);
    return parsed;
}

/* Members are sorted by the length of their keys, then by their bytes. */
static void find_member(Slot *slot)
{
    size_t low = 0;
    for (size_t high = slot->parent->child_count; low < high;) {
        size_t middle = (low + high) / 2;
        Bytes key = slot->parent->children[middle].key;
        if (key.length != slot->key.length ? key.length < slot->key.length
                                           : memcmp(key.data, slot->key.data, key.length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    slot->index = low;
    slot->exists =
        low < slot->parent->child_count && bytes_equal(slot->parent->children[low].key, slot->key);
}

/* 3], last] or last-3]. An insertion outside the array goes to its nearer end. */
static bool find_item(const char **path, Slot *slot)
{
    size_t count = slot->parent->child_count;
    bool from_end = strncmp(*path, "last", 4) == 0;
    *path += from_end ? 4 + strspn(*path + 4, "- ") : 0;
    char *end;
    size_t distance = strtoul(*path, &end, 10);
    slot->exists = distance < count;
    slot->index =
        from_end ? (slot->exists ? count - 1 - distance : 0) : (slot->exists ? distance : count);
    *path = end + (*end == ']');
    return *end == ']';
}

static bool follow(JsonNode *document, const char *path, Slot *slot, Arena *arena)
{
    if (*path++ != '$')
        return false;
    for (JsonNode *node = document;; node = &node->children[slot->index]) {
        char step = *path++;
        *slot = (Slot){.parent = node};
        if (!(step == '.' ? json_node_is_object(node) : step == '[' && json_node_is_array(node)) ||
            !json_node_open(node, arena))
            return false;
        if (!(step == '.' ? take_key(&path, &slot->key, arena) : find_item(&path, slot)))
            return false;
        if (step == '.')
            find_member(slot);
        if (!*path || !slot->exists)
            return !*path;
    }
}

static void insert(Slot *slot, JsonNode value, Arena *arena)
{
    JsonNode *parent = slot->parent;
    if (parent->spare_room == 0) {
        parent->spare_room = parent->child_count / 2 + 1;
        JsonNode *larger = ARENA_NEW(arena, JsonNode, parent->child_count + parent->spare_room);
        parent->children = memcpy(larger, parent->children, parent->child_count * sizeof *larger);
    }
    memmove(parent->children + slot->index + 1, parent->children + slot->index,
            (parent->child_count - slot->index) * sizeof value);
    parent->children[slot->index] = value;
    parent->child_count++;
    parent->spare_room--;
}

static bool apply(Edit edit, Slot *slot, JsonNode value, Arena *arena)
{
    JsonNode *parent = slot->parent;
    value.key = slot->key;
    if (edit == EDIT_INSERT && !(slot->exists && json_node_is_object(parent))) {
        insert(slot, value, arena);
        return true;
    }
    if (!slot->exists || edit == EDIT_INSERT)
        return false;
    JsonNode *child = &parent->children[slot->index];
    if (edit == EDIT_REPLACE)
        *child = value;
    else
        memmove(child, child + 1, (--parent->child_count - slot->index) * sizeof *child);
    return true;
}

bool json_diff_apply(JsonNode *document, Bytes edits, Arena *arena)
{
    for (Cursor cursor = cursor_on(edits); cursor.rest.length > 0;) {
        unsigned edit = cursor_byte(&cursor);
        Bytes path = cursor_packed_bytes(&cursor);
        JsonNode value =
            json_node_of(edit == EDIT_REMOVE ? (Bytes){NULL, 0} : cursor_packed_bytes(&cursor));
        Slot slot;
        if (cursor.failed || edit > EDIT_REMOVE)
            return false;
        if (edit == EDIT_REPLACE && bytes_equal(path, bytes_of_text("$")))
            *document = value;
        else if (!follow(document, arena_copy(arena, path.data, path.length), &slot, arena) ||
                 !apply((Edit)edit, &slot, value, arena))
            return false;
    }
    return true;
}
