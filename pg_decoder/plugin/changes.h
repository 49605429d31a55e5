/* What the server decoded, as records. */
#pragma once

#include "session.h"

void changes_put_row(Session *session, Relation relation, ReorderBufferChange *logged);
void changes_put_rewritten_row(Session *session, Relation new_heap, ReorderBufferChange *logged);
void changes_put_truncate(Session *session, Relation *relations, int count, XLogRecPtr position);

/* It needs no catalog, so it works outside a transaction. */
void changes_put_message(Session *session, const char *prefix, Bytes content, XLogRecPtr position);
