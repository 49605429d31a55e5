#include "visibility.h"

#include "access/transam.h"
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/pg_lsn.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "extension.h"

PG_FUNCTION_INFO_V1(rowcast_await_commits);
PG_FUNCTION_INFO_V1(rowcast_flush_log);

enum { NAP_MICROS = 200, NAPS_MAX = 5000 };

static void nap(int *count)
{
    if (++*count > NAPS_MAX)
        ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                        errmsg("a commit is in the log and not yet visible; it may be waiting for "
                               "a synchronous standby")));
    CHECK_FOR_INTERRUPTS();
    pg_usleep(NAP_MICROS);
}

void visibility_await(TransactionId xid)
{
    for (int naps = 0; TransactionIdIsInProgress(xid);)
        nap(&naps);
}

/* The place for the next record lies behind a new page's header, which nothing has written yet. */
static XLogRecPtr end_of_log(void)
{
    XLogRecPtr next = GetXLogInsertRecPtr();
    return next % (XLogRecPtr)wal_segment_size == SizeOfXLogLongPHD ? next - SizeOfXLogLongPHD
           : next % XLOG_BLCKSZ == SizeOfXLogShortPHD               ? next - SizeOfXLogShortPHD
                                                                    : next;
}

static void await_if_committed(TransactionId xid)
{
    CHECK_FOR_INTERRUPTS();
    if (TransactionIdDidCommit(xid))
        visibility_await(xid);
}

/* From before its commit record until it is marked as committed, a transaction delays checkpoints.
 */
Datum rowcast_await_commits(PG_FUNCTION_ARGS)
{
    extension_require_replication();
    if (RecoveryInProgress())
        PG_RETURN_LSN(GetXLogReplayRecPtr(NULL));
    XLogRecPtr end = end_of_log();
    int count;
    VirtualTransactionId *committing = GetVirtualXIDsDelayingChkpt(&count AND_AT_COMMIT);
    for (int naps = 0; count > 0 && HaveVirtualXIDsDelayingChkpt(committing, count AND_AT_COMMIT);)
        nap(&naps);

    Snapshot running = RegisterSnapshot(GetLatestSnapshot());
    TransactionId next = ReadNextTransactionId();
    for (uint32 i = 0; i < running->xcnt; i++)
        await_if_committed(running->xip[i]);
    for (TransactionId xid = running->xmax; TransactionIdPrecedes(xid, next);) {
        await_if_committed(xid);
        TransactionIdAdvance(xid);
    }
    UnregisterSnapshot(running);
    PG_RETURN_LSN(end);
}

Datum rowcast_flush_log(PG_FUNCTION_ARGS)
{
    extension_require_replication();
    /* A commit is visible a moment before it counts as replayed. */
    if (RecoveryInProgress())
        PG_RETURN_LSN(END_OF_RECORD_IN_REPLAY());
    XLogRecPtr end = end_of_log();
    XLogFlush(end);
    PG_RETURN_LSN(end);
}
