/* Two shorthands for json-c. */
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
