#pragma once

#include "charsets.h"
#include "event.h"
#include "server.h"
#include "statement.h"

/* Parses the statement of a query event, in the character set and SQL mode that it was sent in. */
bool logged_statement_read(const Server *server, Charsets *charsets, const Event *event,
                           Arena *arena, Statement *statement, Error *error);
