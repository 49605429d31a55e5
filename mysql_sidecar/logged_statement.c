#include "logged_statement.h"

#include "core/utf8.h"
#include "event_bodies.h"

bool logged_statement_read(const Server *server, Charsets *charsets, const Event *event,
                           Arena *arena, Statement *statement, Error *error)
{
    Query query;
    if (!query_parse(event, arena, &query))
        return MALFORMED(error, "a statement");
    Charset *charset = charsets_find(charsets, query.collation);
    Cell text = cell_of_state(CELL_UNREADABLE);
    if (charset)
        charset_convert(charset, query.text, &text, arena);
    if (!charsets_are_sound(charsets, error))
        return false;
    /* A binary literal need not be valid text, and the words around it still are. */
    StatementContext context = {utf8_repaired(arena, query.database).data, query.sql_mode,
                                server->folds_case};
    *statement = statement_parse(
        arena, text.state == CELL_VALUE ? text.bytes : utf8_repaired(arena, query.text), &context);
    return true;
}
