/* A commit is in the log a moment before queries see it, and under synchronous replication for as
 * long as the standby takes. */
#pragma once

#include "postgres.h"

/* Raises an error that is worth another try if that takes more than a second. */
void visibility_await(TransactionId xid);
