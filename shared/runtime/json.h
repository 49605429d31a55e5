/* Shorthands for json-c. */
#pragma once

#include <json-c/json.h>

static inline const char *json_text(json_object *object)
{
    return json_object_to_json_string_ext(object,
                                          JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

/* The member as text; empty where it is missing or null. */
static inline const char *json_member_text(json_object *object, const char *name)
{
    const char *text = json_object_get_string(json_object_object_get(object, name));
    return text ? text : "";
}

typedef struct JsonMember {
    struct lh_entry *entry;
    const char *key;
    json_object *val;
} JsonMember;

static inline JsonMember json_member_at(struct lh_entry *entry)
{
    return entry ? (JsonMember){entry, lh_entry_k(entry), lh_entry_v(entry)} : (JsonMember){0};
}

static inline JsonMember json_first_member(json_object *object)
{
    return json_member_at(json_object_is_type(object, json_type_object)
                              ? json_object_get_object(object)->head
                              : NULL);
}

/* What is not an object has no members. */
#define JSON_FOR_EACH(object, member) \
    for (JsonMember member = json_first_member(object); member.entry; \
         member = json_member_at(member.entry->next))

/* What is not an array has no items. */
static inline size_t json_item_count(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

/* The item of an array as text; empty where it is missing or null. */
static inline const char *json_item_text(json_object *array, size_t index)
{
    const char *text = json_object_get_string(json_object_array_get_idx(array, index));
    return text ? text : "";
}

/* NULL text makes a JSON null. */
static inline void json_set_text(json_object *object, const char *name, const char *text)
{
    json_object_object_add(object, name, text ? json_object_new_string(text) : NULL);
}
