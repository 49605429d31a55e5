#include "core/masks.h"

#include "core/digits.h"
#include "core/utf8.h"

#include <inttypes.h>

static const char *as_stars(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    (void)cell;
    size_t length = (size_t)mapping->mask->length;
    *value = cell_of_bytes((Bytes){memset(arena_take(scratch, length), '*', length), length});
    return NULL;
}

/* Java counts UTF-16 units. Where that would leave half a character, the half goes too. */
static size_t text_prefix(Bytes text, int64_t unit_count)
{
    for (Bytes rest = text; rest.length > 0;) {
        size_t kept = text.length - rest.length;
        uint16_t units[2];
        if ((unit_count -= utf8_take_units(&rest, units)) < 0)
            return kept;
    }
    return text.length;
}

static const char *as_cut(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    (void)scratch;
    int64_t most = mapping->mask->length;
    if (cell->state == CELL_VALUE && cell->bytes.length > (size_t)most)
        value->bytes.length =
            mapping->schema->type == SCHEMA_STRING ? text_prefix(cell->bytes, most) : (size_t)most;
    return NULL;
}

/* What ObjectOutputStream writes for a string: a header, a length, and each UTF-16 unit as UTF-8.
 */
static void put_serialized(ByteBuffer *out, Bytes text, Arena *scratch)
{
    char *start = arena_take(scratch, 2 * text.length);
    char *end = start;
    while (text.length > 0) {
        uint16_t units[2];
        int count = utf8_take_units(&text, units);
        for (int i = 0; i < count; i++)
            end = units[i] ? utf8_encode(end, units[i]) : copy_text(end, "\xc0\x80");
    }
    uint64_t length = (uint64_t)(end - start);
    bool is_long = length > UINT16_MAX;
    buffer_put(out, (Bytes){is_long ? "\xac\xed\x00\x05\x7c" : "\xac\xed\x00\x05\x74", 5});
    for (int shift = is_long ? 56 : 8; shift >= 0; shift -= 8)
        buffer_put_byte(out, (char)(length >> shift));
    buffer_put(out, (Bytes){start, length});
}

static const char *as_hash(const Mapping *mapping, const Cell *cell, Cell *value, Arena *scratch)
{
    if (cell->state != CELL_VALUE)
        return NULL;
    const MaskRule *rule = mapping->mask;
    ByteBuffer salted = {.allocator = scratch->allocator};
    buffer_put_text(&salted, rule->salt);
    if (rule->kind == MASK_HASH)
        put_serialized(&salted, cell->bytes, scratch);
    else
        buffer_put(&salted, cell->bytes);
    Bytes digest = digest_of(scratch, rule->digest, buffer_contents(&salted));
    buffer_free(&salted);
    if (!digest.data)
        return "OpenSSL refuses the algorithm of its mask. Choose another, such as SHA-256";
    *value = cell_of_text(bytes_to_hex(scratch, digest));
    int64_t most = mapping->column->declared.length;
    if (most > 0 && value->bytes.length > (size_t)most)
        value->bytes.length = (size_t)most;
    return NULL;
}

static void cut(Arena *arena, Mapping *mapping)
{
    Schema *schema = mapping->schema;
    int64_t declared = mapping->column->declared.length;
    if (declared != NOT_DECLARED && declared <= mapping->mask->length)
        return;
    schema_add_parameter(arena, schema, "truncateLength",
                         arena_format(arena, "%" PRId64, mapping->mask->length));
    /* A decimal or a string of bits would become another number. */
    if (schema->type == SCHEMA_STRING || (schema->type == SCHEMA_BYTES && !schema->name))
        mapping->rewrite = as_cut;
}

bool masks_apply(Arena *arena, Mapping *mapping, const MaskRule *rule)
{
    mapping->mask = rule;
    if (rule->kind == MASK_TRUNCATE) {
        cut(arena, mapping);
        return true;
    }
    schema_add_parameter(arena, mapping->schema, "masked", "true");
    ColumnType type = mapping->column->type;
    if (type == COLUMN_TEXT || type == COLUMN_ENUM || type == COLUMN_SET)
        mapping->rewrite = rule->kind == MASK_STARS ? as_stars : as_hash;
    return mapping->rewrite != NULL;
}
