#include "runtime/position.h"

#include "runtime/system.h"

#include <stdio.h>
#include <stdlib.h>

static json_object *wrap(const char *connector, json_object *source)
{
    json_object *root = json_object_new_object();
    json_object_object_add(root, "format", json_object_new_int(POSITION_FORMAT_VERSION));
    json_object_object_add(root, "connector", json_object_new_string(connector));
    json_object_object_add(root, "source", json_object_get(source));
    return root;
}

static void add_entry(Arena *arena, Properties *entries, const char *name, json_object *root)
{
    properties_add(arena, entries, (Property){name, arena_copy_text(arena, json_text(root)), 0});
    json_object_put(root);
}

StoredPosition position_prepare(Arena *arena, const char *connector, const StoredPosition *stored,
                                json_object *source, Properties *entries)
{
    StoredPosition next = {source, json_object_new_object(), NULL};
    json_object *parts = json_object_get(json_object_object_get(source, "parts"));
    json_object *stored_parts = json_object_object_get(stored->source, "parts");
    JSON_FOR_EACH(parts, part) {
        const char *place = json_member_text(stored->places, part.key);
        if (!json_object_equal(part.val, json_object_object_get(stored_parts, part.key))) {
            place = *place == 'a' ? "b" : "a";
            add_entry(arena, entries, arena_format(arena, "%s%s", part.key, place),
                      wrap(connector, part.val));
        }
        json_object_object_add(next.places, part.key, json_object_new_string(place));
    }

    json_object_object_del(source, "parts");
    json_object *root = wrap(connector, source);
    if (parts)
        json_object_object_add(root, "parts", json_object_get(next.places));
    add_entry(arena, entries, "", root);
    next.summary = heap_text(bytes_of_text(json_text(source)));
    if (parts)
        json_object_object_add(source, "parts", parts);
    return next;
}

static bool check(json_object *root, const char *connector, const char *place, Error *error)
{
    int format = json_object_get_int(json_object_object_get(root, "format"));
    if (format > POSITION_FORMAT_VERSION)
        return FAIL(
            error, ERROR_PERMANENT,
            "The position in %s has format %d, from a later release of Rowcast. Run that release.",
            place, format);
    if (format < 1 ||
        !json_object_is_type(json_object_object_get(root, "source"), json_type_object))
        return FAIL(error, ERROR_CONFIG,
                    "What %s holds is not a position of Rowcast's, and is left alone. If it is "
                    "Debezium's, give Rowcast a place of its own.",
                    place);
    return strcmp(json_member_text(root, "connector"), connector) == 0 ||
           FAIL(error, ERROR_CONFIG,
                "The position in %s belongs to the connector \"%s\", not to \"%s\". Give each its "
                "own.",
                place, json_member_text(root, "connector"), connector);
}

Owner position_entry_owner(const char *text, const char *connector)
{
    json_object *root = json_tokener_parse(text);
    const char *named =
        json_object_object_get(root, "source") ? json_member_text(root, "connector") : "";
    Owner owner = !*named                         ? OWNER_UNNAMED
                  : strcmp(named, connector) == 0 ? OWNER_THIS
                                                  : OWNER_OTHER;
    json_object_put(root);
    return owner;
}

/* Gives NULL if nothing is stored under the name. */
static bool load_entry(Sink *sink, const char *connector, const char *name, json_object **root,
                       Error *error)
{
    Arena arena = {.allocator = HEAP};
    Bytes text;
    bool loaded = sink->load(sink, &arena, name, &text, error);
    *root = loaded && text.data ? json_tokener_parse(text.data) : NULL;
    loaded = loaded && (!text.data || check(*root, connector, sink->position_place, error));
    arena_free(&arena);
    return loaded;
}

bool position_load_aside(Sink *sink, const char *connector, const char *name, json_object **object,
                         Error *error)
{
    json_object *root;
    bool loaded = load_entry(sink, connector, name, &root, error);
    *object = loaded ? json_object_get(json_object_object_get(root, "source")) : NULL;
    json_object_put(root);
    return loaded;
}

void position_add_aside(Arena *arena, const char *connector, const char *name, json_object *object,
                        Properties *entries)
{
    add_entry(arena, entries, name, wrap(connector, object));
}

static bool load_parts(Sink *sink, const char *connector, StoredPosition *stored, Error *error)
{
    json_object *parts = json_object_new_object();
    json_object_object_add(stored->source, "parts", parts);
    JSON_FOR_EACH(stored->places, place) {
        char name[32];
        snprintf(name, sizeof name, "%s%s", place.key, json_member_text(stored->places, place.key));
        json_object *root;
        bool loaded = load_entry(sink, connector, name, &root, error) &&
                      (root || FAIL(error, ERROR_PERMANENT,
                                    "The position in %s lacks its part %s. Restore it, or start "
                                    "anew under another name.",
                                    sink->position_place, name));
        json_object_object_add(parts, place.key,
                               json_object_get(json_object_object_get(root, "source")));
        json_object_put(root);
        if (!loaded)
            return false;
    }
    return true;
}

bool position_load(Sink *sink, const char *connector, StoredPosition *stored, Error *error)
{
    json_object *root;
    bool loaded = load_entry(sink, connector, "", &root, error);
    if (loaded) {
        position_free(stored);
        stored->source = json_object_get(json_object_object_get(root, "source"));
        stored->places = json_object_get(json_object_object_get(root, "parts"));
        stored->summary = root ? heap_text(bytes_of_text(json_text(stored->source))) : NULL;
    }
    json_object_put(root);
    return loaded && (!stored->places || load_parts(sink, connector, stored, error));
}

void position_free(StoredPosition *stored)
{
    json_object_put(stored->source);
    json_object_put(stored->places);
    free(stored->summary);
    *stored = (StoredPosition){0};
}

static json_object *copy_without(json_object *object, const char *name)
{
    json_object *copy = json_object_new_object();
    JSON_FOR_EACH(object, member)
        if (strcmp(member.key, name) != 0)
            json_object_object_add(copy, member.key, json_object_get(member.val));
    return copy;
}

json_object *position_part(json_object *source, const char *name)
{
    return json_object_object_get(json_object_object_get(source, "parts"), name);
}

void position_add_part(json_object *source, const char *name, json_object *part)
{
    json_object *parts = copy_without(json_object_object_get(source, "parts"), name);
    json_object_object_add(parts, name, part);
    json_object_object_add(source, "parts", parts);
}

json_object *position_without(json_object *source, const char *name)
{
    json_object *rest = source ? copy_without(source, name) : NULL;
    json_object *parts = json_object_object_get(source, "parts");
    if (parts)
        json_object_object_add(rest, "parts", copy_without(parts, name));
    return rest;
}
