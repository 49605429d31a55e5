#include "runtime/schema_match.h"

#include "core/properties.h"
#include "core/schema.h"
#include "runtime/json.h"

/* A type within one of the two schemas. */
typedef struct Node {
    json_object *type;
    const char *space;    /* the enclosing namespace */
    json_object *records; /* the schema's definitions so far, by full name */
} Node;

static Node inner(Node outer, json_object *type)
{
    return (Node){type, outer.space, outer.records};
}

static const char *kind_of(json_object *type)
{
    if (json_object_is_type(type, json_type_array))
        return "a union";
    return json_object_is_type(type, json_type_string) ? json_object_get_string(type)
                                                       : json_member_text(type, "type");
}

static bool is_kind(json_object *type, const char *kind)
{
    return strcmp(kind_of(type), kind) == 0;
}

static const char *full_name(Arena *arena, const char *space, const char *name)
{
    return strchr(name, '.') || !*space ? name : arena_format(arena, "%s.%s", space, name);
}

/* Follows a reference to a record, or notes a definition for later ones. */
static Node resolve(Arena *arena, Node node)
{
    json_object *defined =
        json_object_object_get(node.records, full_name(arena, node.space, kind_of(node.type)));
    node.type = defined ? defined : node.type;
    if (!json_object_is_type(node.type, json_type_object) || !is_kind(node.type, "record"))
        return node;
    if (json_object_object_get(node.type, "namespace"))
        node.space = json_member_text(node.type, "namespace");
    const char *name = full_name(arena, node.space, json_member_text(node.type, "name"));
    const char *dot = strrchr(name, '.');
    node.space = arena_copy(arena, name, dot ? (size_t)(dot - name) : 0);
    if (!defined) {
        json_object_object_add(node.records, name, json_object_get(node.type));
        /* A later use may stand in another namespace. */
        json_set_text(node.type, "namespace", node.space);
    }
    return node;
}

/* A record is named after its table, unless it is one of Debezium's types. */
static const char *connect_name(json_object *type)
{
    const char *name = json_member_text(type, "connect.name");
    return !is_kind(type, "record") || text_starts_with_any_case(name, DEBEZIUM_DATA_TYPE("")) ||
                   text_starts_with_any_case(name, DEBEZIUM_TIME_TYPE(""))
               ? name
               : "";
}

static int number_of(json_object *object, const char *name)
{
    return json_object_get_int(json_object_object_get(object, name));
}

/* All that gives the type's own bytes their meaning, in words. */
static const char *meaning_of(Arena *arena, json_object *type)
{
    const char *logical = json_member_text(type, "logicalType");
    if (strcmp(logical, "decimal") == 0) {
        /* Avro's readers go by one scale, and Connect's by the other. */
        json_object *parameters = json_object_object_get(type, "connect.parameters");
        int scale = number_of(type, "scale");
        logical = arena_format(arena, "decimal of scale %d", scale);
        if (json_object_object_get(parameters, "scale") && number_of(parameters, "scale") != scale)
            logical = arena_format(arena, "%s or %d", logical, number_of(parameters, "scale"));
    }
    const char *parts[] = {logical, json_member_text(type, "connect.type"), connect_name(type)};
    const char *meaning = *kind_of(type) ? kind_of(type) : "no Avro type";
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            meaning = arena_format(arena, "%s (%s)", meaning, parts[i]);
    return meaning;
}

static const char *differs(Arena *arena, const char *path, const char *ours, const char *theirs)
{
    return arena_format(arena, "%s%s is %.200s in Rowcast's schema and %.200s in that one",
                        *path ? "the field " : "the whole", path, ours, theirs);
}

static const char *compare(Arena *arena, const char *path, Node ours, Node theirs);

static const char *compare_branches(Arena *arena, const char *path, Node ours, Node theirs)
{
    size_t count = json_item_count(ours.type);
    if (json_item_count(theirs.type) != count)
        return differs(arena, path, arena_format(arena, "a union of %zu types", count),
                       arena_format(arena, "one of %zu", json_item_count(theirs.type)));
    const char *difference = NULL;
    for (size_t i = 0; i < count && !difference; i++) {
        json_object *our_branch = json_object_array_get_idx(ours.type, i);
        json_object *their_branch = json_object_array_get_idx(theirs.type, i);
        if (is_kind(our_branch, "null") != is_kind(their_branch, "null"))
            return differs(arena, path,
                           is_kind(our_branch, "null") ? "a union with null first"
                                                       : "a union with null last",
                           "another union");
        difference = compare(arena, path, inner(ours, our_branch), inner(theirs, their_branch));
    }
    return difference;
}

/* NULL past the last one. */
static json_object *field_at(json_object *record, size_t index)
{
    json_object *fields = json_object_object_get(record, "fields");
    return index < json_item_count(fields) ? json_object_array_get_idx(fields, index) : NULL;
}

/* Of an array or a map, and otherwise NULL. */
static json_object *items_of(json_object *type)
{
    return json_object_object_get(type, is_kind(type, "map") ? "values" : "items");
}

static const char *path_to(Arena *arena, const char *path, const char *field)
{
    return arena_format(arena, "%s%s%.200s", path, *path ? "." : "", field);
}

static const char *compare_fields(Arena *arena, const char *path, Node ours, Node theirs)
{
    const char *difference = NULL;
    for (size_t i = 0; !difference; i++) {
        json_object *our_field = field_at(ours.type, i);
        json_object *their_field = field_at(theirs.type, i);
        if (!our_field && !their_field)
            return NULL;
        const char *name = json_member_text(our_field ? our_field : their_field, "name");
        const char *their_name = json_member_text(their_field, "name");
        const char *field = path_to(arena, path, name);
        if (!our_field || !their_field)
            return arena_format(arena, "the field %s is only in %s schema", field,
                                our_field ? "Rowcast's" : "that");
        if (strcmp(name, their_name) != 0)
            return arena_format(arena, "in place of the field %s, that schema has %.200s", field,
                                their_name);
        difference = compare(arena, field, inner(ours, json_object_object_get(our_field, "type")),
                             inner(theirs, json_object_object_get(their_field, "type")));
    }
    return difference;
}

/* Our schemas never refer to themselves, so this ends even if theirs does. */
static const char *compare(Arena *arena, const char *path, Node ours, Node theirs)
{
    ours = resolve(arena, ours);
    theirs = resolve(arena, theirs);
    const char *our_meaning = meaning_of(arena, ours.type);
    const char *their_meaning = meaning_of(arena, theirs.type);
    if (strcmp(our_meaning, their_meaning) != 0)
        return differs(arena, path, our_meaning, their_meaning);
    /* Some readers round a decimal to its precision. */
    int precision = number_of(ours.type, "precision");
    if (number_of(theirs.type, "precision") < precision)
        return differs(arena, path, arena_format(arena, "a decimal of %d digits", precision),
                       arena_format(arena, "one of %d", number_of(theirs.type, "precision")));

    if (json_object_is_type(ours.type, json_type_array))
        return compare_branches(arena, path, ours, theirs);
    if (is_kind(ours.type, "record"))
        return compare_fields(arena, path, ours, theirs);
    json_object *items = items_of(ours.type);
    return items ? compare(arena, arena_format(arena, "%s[]", path), inner(ours, items),
                           inner(theirs, items_of(theirs.type)))
                 : NULL;
}

static Node parse(const char *text)
{
    return (Node){json_tokener_parse(text), "", json_object_new_object()};
}

static void release(Node root)
{
    json_object_put(root.type);
    json_object_put(root.records);
}

const char *schema_difference(Arena *arena, const char *ours, const char *theirs)
{
    Node our_root = parse(ours);
    Node their_root = parse(theirs);
    const char *difference = compare(arena, "", our_root, their_root);
    release(our_root);
    release(their_root);
    return difference;
}

const char *schema_record_name(Arena *arena, const char *schema)
{
    json_object *record = json_tokener_parse(schema);
    const char *name =
        arena_copy_text(arena, full_name(arena, json_member_text(record, "namespace"),
                                         json_member_text(record, "name")));
    json_object_put(record);
    return name;
}

/* Fields are paired by name below, so a record may be met before its definition. */
static void define_records(Arena *arena, Node node)
{
    for (size_t i = 0; i < json_item_count(node.type); i++)
        define_records(arena, inner(node, json_object_array_get_idx(node.type, i)));
    if (!json_object_is_type(node.type, json_type_object))
        return;
    json_object *own = node.type;
    node = resolve(arena, node);
    for (size_t i = 0; field_at(own, i); i++)
        define_records(arena, inner(node, json_object_object_get(field_at(own, i), "type")));
    define_records(arena, inner(node, items_of(own)));
}

static json_object *field_named(json_object *record, const char *name)
{
    size_t i = 0;
    while (field_at(record, i) && strcmp(json_member_text(field_at(record, i), "name"), name) != 0)
        i++;
    return field_at(record, i);
}

/* A search for what one of the two schemas cannot read of the other's data. */
typedef struct Resolution {
    Arena *arena;
    bool ours_reads;
    json_object *faults; /* for each column, the first */
} Resolution;

static void blame(const Resolution *resolution, const char *path, const char *fault)
{
    /* An envelope holds each column twice. */
    if (text_starts_with_any_case(path, "before.") || text_starts_with_any_case(path, "after."))
        path = strchr(path, '.') + 1;
    if (!json_object_object_get(resolution->faults, path))
        json_set_text(resolution->faults, path, fault);
}

static bool reads_kind(Arena *arena, Node reader, Node writer)
{
    static const char promotions[] = " int>long int>float int>double long>float long>double "
                                     "float>double string>bytes bytes>string ";
    const char *from = kind_of(resolve(arena, writer).type);
    const char *to = kind_of(resolve(arena, reader).type);
    return strcmp(from, to) == 0 || strstr(promotions, arena_format(arena, " %s>%s ", from, to));
}

/* What is not a union is its own only branch. NULL past the last one. */
static json_object *branch_at(json_object *type, size_t index)
{
    if (json_object_is_type(type, json_type_array))
        return json_object_array_get_idx(type, index);
    return index == 0 ? type : NULL;
}

static void blame_type(const Resolution *resolution, const char *path, Node reader, Node written)
{
    Arena *arena = resolution->arena;
    if (is_kind(written.type, "null")) {
        blame(resolution, path, resolution->ours_reads ? "became NOT NULL" : "became nullable");
        return;
    }
    reader.type = branch_at(reader.type, is_kind(branch_at(reader.type, 0), "null") ? 1 : 0);
    const char *kinds[] = {kind_of(resolve(arena, reader).type),
                           kind_of(resolve(arena, written).type)};
    blame(resolution, path,
          arena_format(arena, "changed from %.50s to %.50s", kinds[resolution->ours_reads],
                       kinds[!resolution->ours_reads]));
}

static void find_faults(const Resolution *resolution, const char *path, Node reader, Node writer);

static void find_faults_within(const Resolution *resolution, const char *path, Node reader,
                               Node writer)
{
    if (items_of(reader.type))
        find_faults(resolution, path, inner(reader, items_of(reader.type)),
                    inner(writer, items_of(writer.type)));
    json_object *field;
    for (size_t i = 0; (field = field_at(reader.type, i)); i++) {
        const char *name = json_member_text(field, "name");
        const char *field_path = path_to(resolution->arena, path, name);
        json_object *written = field_named(writer.type, name);
        if (written)
            find_faults(resolution, field_path,
                        inner(reader, json_object_object_get(field, "type")),
                        inner(writer, json_object_object_get(written, "type")));
        else if (!json_object_object_get_ex(field, "default", NULL))
            blame(resolution, field_path,
                  resolution->ours_reads ? "is new and has no default"
                                         : "is gone and had no default");
    }
}

/* By the rules of Avro's schema resolution. It ends for the reason that compare() does. */
static void find_faults(const Resolution *resolution, const char *path, Node reader, Node writer)
{
    Arena *arena = resolution->arena;
    for (size_t i = 0; branch_at(writer.type, i); i++) {
        Node written = inner(writer, branch_at(writer.type, i));
        size_t choice = 0;
        json_object *branch;
        while ((branch = branch_at(reader.type, choice)) &&
               !reads_kind(arena, inner(reader, branch), written))
            choice++;
        if (branch)
            find_faults_within(resolution, path, resolve(arena, inner(reader, branch)),
                               resolve(arena, written));
        else
            blame_type(resolution, path, reader, written);
    }
}

const char *schema_faults(Arena *arena, const char *ours, const char *theirs, bool ours_reads)
{
    Node roots[] = {parse(ours), parse(theirs)};
    Resolution resolution = {arena, ours_reads, json_object_new_object()};
    define_records(arena, roots[0]);
    define_records(arena, roots[1]);
    find_faults(&resolution, "", roots[!ours_reads], roots[ours_reads]);
    const char *faults = NULL;
    JSON_FOR_EACH(resolution.faults, fault)
        faults = arena_format(arena, "%s%s%s%s %s", faults ? faults : "", faults ? "; " : "",
                              *fault.key ? "the column " : "the whole", fault.key,
                              json_object_get_string(fault.val));
    json_object_put(resolution.faults);
    release(roots[0]);
    release(roots[1]);
    return faults;
}
