#include "host.h"

#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"
#include "mb/pg_wchar.h"

#include "core/utf8.h"

static void *resize(void *context, void *block, size_t size)
{
    return block ? repalloc_huge(block, size) : MemoryContextAllocHuge(context, size);
}

static void release(void *context, void *block)
{
    pfree(block);
}

Allocator host_allocator(MemoryContext context)
{
    return (Allocator){resize, release, context};
}

/* Missing bytes where a character has no equivalent. The server's usual call would raise an error
 * that names neither table nor row. */
static Bytes convert_to_utf8(int encoding, Bytes text, Arena *arena)
{
    Oid conversion = FindDefaultConversion(PG_CATALOG_NAMESPACE, encoding, PG_UTF8);
    size_t room = text.length * MAX_CONVERSION_GROWTH + 1;
    if (!OidIsValid(conversion) || room > PG_INT32_MAX)
        return (Bytes){NULL, 0};
    char *converted = arena_take(arena, room);
    int taken = pg_do_encoding_conversion_buf(conversion, encoding, PG_UTF8,
                                              (unsigned char *)text.data, (int)text.length,
                                              (unsigned char *)converted, (int)room, true);
    return (size_t)taken == text.length ? bytes_of_text(converted) : (Bytes){NULL, 0};
}

Cell host_text(Bytes text, Arena *arena)
{
    int encoding = GetDatabaseEncoding();
    if (encoding == PG_UTF8 || ascii_prefix(text) == text.length)
        return cell_of_bytes(text);
    if (encoding != PG_SQL_ASCII)
        text = convert_to_utf8(encoding, text, arena);
    if (text.data && utf8_is_valid(text))
        return cell_of_bytes(text);
    return (Cell){
        CELL_UNREADABLE,
        .reason = "its text has no form in UTF-8. Leave the column out with column.exclude.list, "
                  "or set event.converting.failure.handling.mode=warn to send NULL"};
}

const char *host_name(const char *name, Arena *arena)
{
    Cell text = host_text(bytes_of_text(name), arena);
    return utf8_repaired(arena, text.state == CELL_VALUE ? text.bytes : bytes_of_text(name)).data;
}

static const char *in_server_encoding(const char *message)
{
    return pg_any_to_server(message, (int)strlen(message), PG_UTF8);
}

/* The relay reads its exit status from the SQLSTATE. */
void host_raise(const Error *error)
{
    int state =
        error->kind == ERROR_CONFIG ? ERRCODE_INVALID_PARAMETER_VALUE : ERRCODE_DATA_EXCEPTION;
    ereport(ERROR, (errcode(state), errmsg_internal("%s", in_server_encoding(error->message))));
    pg_unreachable();
}

void host_warn(const char *message)
{
    ereport(WARNING, (errmsg_internal("%s", in_server_encoding(message))));
}
