/* MySQL's binary JSON, as a tree that is opened only as far as it is used. */
#pragma once

#include "core/buffer.h"

/* The server stops at 100. */
enum { JSON_DEPTH_MAX = 150 };

typedef struct JsonNode {
    unsigned type;
    Bytes data; /* from the value's start to the end of what holds it */
    Bytes key;  /* in an object */
    bool is_open;
    struct JsonNode *children;
    size_t child_count;
    size_t spare_room; /* for more children */
} JsonNode;

/* `binary` is a type byte and a value. An empty one is JSON's null, as the server reads it. */
JsonNode json_node_of(Bytes binary);

bool json_node_is_object(const JsonNode *node);
bool json_node_is_array(const JsonNode *node);

/* Fills in the children of an object or array. False if it is malformed. */
bool json_node_open(JsonNode *node, Arena *arena);

/* The values that the server prints, without its spaces. `size` is that of all binary input, which
 * bounds the work. False if the document is malformed. */
bool json_node_print(JsonNode *node, size_t size, Bytes *text, Arena *arena);
