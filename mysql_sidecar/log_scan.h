/* A look at part of the binlog, beside the stream. */
#pragma once

#include "transport.h"

typedef enum ScanStep { SCAN_GO_ON, SCAN_DONE, SCAN_FAILED } ScanStep;

/* Gets each event that is really in the log. `next` is the place after it. */
typedef ScanStep ScanHandler(void *context, const Event *event, const LogPlace *next, Error *error);

/* Ends with the log, if the handler does not end it sooner. */
bool log_scan(const DatabaseOptions *options, const LogPlace *from, ScanHandler *handle,
              void *context, Error *error);

/* The same for the transactions that `gtids` lacks. */
bool log_scan_after(const DatabaseOptions *options, const GtidSet *gtids, ScanHandler *handle,
                    void *context, Error *error);
