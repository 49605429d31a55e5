/* What core needs from the server that it runs in: memory, UTF-8, a way to report and a clock. */
#pragma once

#include "postgres.h"

#include "core/cell.h"
#include "core/error.h"

Allocator host_allocator(MemoryContext context);

/* Call in a transaction, before the next two. They then need none. */
void host_prepare(void);

/* Text in the database's encoding, as UTF-8 or CELL_UNREADABLE. It may point into `text`. */
Cell host_text(Bytes text, Arena *arena);

/* A copy in UTF-8. A name that has no such form gets U+FFFD, since an error would hold up the slot
 * for good. */
const char *host_name(const char *name, Arena *arena);

const char *host_in_server_encoding(const char *text);

void host_raise(const Error *error) __attribute__((noreturn));
void host_warn(const char *message);

int64 host_now_nanos(void);
const char *host_new_run_id(Arena *arena);
