/* With binlog_row_value_options=PARTIAL_JSON, an update logs only its edits to a document. */
#pragma once

#include "json_document.h"

/* False if the edits are malformed or do not fit the document. */
bool json_diff_apply(JsonNode *document, Bytes edits, Arena *arena);
