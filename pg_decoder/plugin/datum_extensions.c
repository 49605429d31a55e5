#include "datum_extensions.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "libpq/pqformat.h"

#include "compat.h"
#include "core/avro_binary.h"

/* A pair's cells before and after its conversion, and its place in Java's order. */
enum { PAIR_COST = 192 };

/* Takes a quoted string from the front of `text`, and removes its backslashes in place. */
static Cell take_quoted(char **text)
{
    char *start = *text + 1;
    char *end = start;
    char *at = start;
    for (; *at && *at != '"'; at++) {
        at += at[0] == '\\' && at[1];
        *end++ = *at;
    }
    *text = at + (*at == '"');
    return cell_of_span(start, end);
}

/* The text is "key"=>"value", "key"=>NULL and so on. */
void read_hstore(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    read_printed(reader, datum, cell, reading);
    /* As JSON within JSON, a control character takes seven bytes. */
    if (cell->state != CELL_VALUE || !reading_spend(reading, cell->bytes.length * 8, cell))
        return;
    Cell *items = NULL;
    size_t count = 0;
    for (char *at = arena_copy(reading->arena, cell->bytes.data, cell->bytes.length);
         (at = strchr(at, '"'));) {
        if (!reading_spend(reading, PAIR_COST, cell))
            return;
        *ARENA_PUSH(reading->arena, items, count) = take_quoted(&at);
        at += strspn(at, "=>");
        *ARENA_PUSH(reading->arena, items, count) =
            *at == '"' ? take_quoted(&at) : cell_of_state(CELL_NULL);
    }
    *cell = cell_of_list(items, count / 2);
}

/* The server's own readers of the protocol check each length. */
static StringInfoData sent_form(DatumReader *reader, Datum datum)
{
    bytea *sent = SendFunctionCall(&reader->output, datum);
    return (StringInfoData){.data = VARDATA(sent), .len = (int)(VARSIZE(sent) - VARHDRSZ)};
}

void read_ewkb(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    enum { HAS_SRID = 0x20000000 };
    StringInfoData sent = sent_form(reader, datum);
    bool lowest_first = pq_getmsgbyte(&sent) != 0;
    uint32 type = pq_getmsgint(&sent, 4);
    uint32 srid =
        (lowest_first ? __builtin_bswap32(type) : type) & HAS_SRID ? pq_getmsgint(&sent, 4) : 0;
    *cell = (Cell){.geometry = {{sent.data, (size_t)sent.len},
                                lowest_first ? __builtin_bswap32(srid) : srid,
                                FIGURE_PLAIN}};
}

/* pgvector stores neither NaN nor an infinity. */
static float take_half(StringInfo sent)
{
    unsigned bits = pq_getmsgint(sent, 2);
    int exponent = (int)(bits >> 10 & 31);
    float magnitude = exponent ? ldexpf((float)(1024 | (bits & 1023)), exponent - 25)
                               : ldexpf((float)(bits & 1023), -24);
    return bits >> 15 ? -magnitude : magnitude;
}

/* Debezium reads the server's text of a float as a double: 0.1, not 0.10000000149011612. */
static Cell take_as_printed(StringInfo sent)
{
    char text[FLOAT_SHORTEST_DECIMAL_LEN];
    float_to_shortest_decimal_buf(pq_getmsgfloat4(sent), text);
    return cell_of_real(strtod(text, NULL));
}

static size_t take_dimensions(StringInfo sent)
{
    size_t count = pq_getmsgint(sent, 2);
    pq_getmsgint(sent, 2);
    return count;
}

void read_vector(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    StringInfoData sent = sent_form(reader, datum);
    size_t count = take_dimensions(&sent);
    Cell *items = arena_take(reading->arena, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = take_as_printed(&sent);
    *cell = cell_of_list(items, count);
}

void read_half_vector(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    StringInfoData sent = sent_form(reader, datum);
    size_t count = take_dimensions(&sent);
    char *floats = arena_take(reading->arena, count * sizeof(float));
    for (size_t i = 0; i < count; i++) {
        float real = take_half(&sent);
        uint32 bits;
        memcpy(&bits, &real, sizeof bits);
        store_little_endian(floats + i * sizeof bits, bits, sizeof bits);
    }
    *cell = cell_of_bytes((Bytes){floats, count * sizeof(float)});
}

void read_sparse_vector(DatumReader *reader, Datum datum, Cell *cell, Reading *reading)
{
    StringInfoData sent = sent_form(reader, datum);
    uint32 dimensions = pq_getmsgint(&sent, 4);
    size_t count = pq_getmsgint(&sent, 4);
    pq_getmsgint(&sent, 4);
    if (!reading_spend(reading, count * PAIR_COST, cell))
        return;
    Cell *pairs = arena_take(reading->arena, 2 * count * sizeof *pairs);
    for (size_t i = 0; i < count; i++)
        pairs[2 * i] = cell_of_integer((int64)pq_getmsgint(&sent, 4) + 1);
    for (size_t i = 0; i < count; i++)
        pairs[2 * i + 1] = take_as_printed(&sent);
    *cell = CELL_OF_FIELDS(reading->arena, cell_of_integer(dimensions), cell_of_list(pairs, count));
}
