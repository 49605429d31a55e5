/* A document in MySQL's binary JSON, then edits to it. What is printed must be JSON. */
#include "core/utf8.h"
#include "mysql_sidecar/json_diff.h"
#include "mysql_sidecar/json_text.h"
#include "runtime/json.h"
#include "support.h"

static bool is_json(Bytes text)
{
    json_tokener *tokener = json_tokener_new_ex(JSON_DEPTH_MAX + 2);
    json_object_put(json_tokener_parse_ex(tokener, text.data, -1));
    bool parsed = json_tokener_get_error(tokener) == json_tokener_success &&
                  json_tokener_get_parse_end(tokener) == text.length;
    json_tokener_free(tokener);
    return parsed && utf8_is_valid(text);
}

void fuzz(Bytes input, Arena *arena)
{
    Bytes document = take_part(&input, arena);
    Bytes edits = take_part(&input, arena);
    JsonNode root = json_node_of(document);
    Bytes text;
    if (!json_diff_apply(&root, edits, arena) ||
        !json_node_print(&root, document.length + edits.length, &text, arena))
        return;
    REQUIRE(is_json(text));
    /* A snapshot gets much the same text from the server. */
    REQUIRE(json_text_tighten(text, arena).length > 0);
}
