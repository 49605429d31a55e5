#include "runtime/position.h"

#include "runtime/system.h"

char *position_format(const char *connector, json_object *source)
{
    json_object *root = json_object_new_object();
    json_object_object_add(root, "format", json_object_new_int(POSITION_FORMAT_VERSION));
    json_object_object_add(root, "connector", json_object_new_string(connector));
    json_object_object_add(root, "source", json_object_get(source));
    char *text = heap_text(bytes_of_text(json_text(root)));
    json_object_put(root);
    return text;
}

json_object *position_parse(const char *connector, const char *text, const char *place,
                            Error *error)
{
    json_object *root = json_tokener_parse(text);
    json_object *source = json_object_object_get(root, "source");
    int format = json_object_get_int(json_object_object_get(root, "format"));
    json_object *result = NULL;
    if (format > POSITION_FORMAT_VERSION)
        error_set(
            error, ERROR_PERMANENT,
            "The position in %s has format %d, from a later release of Rowcast. Run that release.",
            place, format);
    else if (format < 1 || !json_object_is_type(source, json_type_object))
        error_set(error, ERROR_CONFIG,
                  "What %s holds is not a position of Rowcast's, and is left alone. If it is "
                  "Debezium's, give Rowcast a place of its own.",
                  place);
    else if (strcmp(json_member_text(root, "connector"), connector) != 0)
        error_set(
            error, ERROR_CONFIG,
            "The position in %s belongs to the connector \"%s\", not to \"%s\". Give each its own.",
            place, json_member_text(root, "connector"), connector);
    else
        result = json_object_get(source);
    json_object_put(root);
    return result;
}
