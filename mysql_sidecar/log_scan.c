#include "log_scan.h"

static bool scan(const DatabaseOptions *options, const DumpRequest *request, ScanHandler *handle,
                 void *context, Error *error)
{
    Dump dump;
    LogReader reader = {0};
    ScanStep step = dump_open(&dump, options, request, error) ? SCAN_GO_ON : SCAN_FAILED;
    while (step == SCAN_GO_ON) {
        Bytes packet;
        Event event;
        if (!dump_next(&dump, &packet, error) ||
            (packet.data && !log_reader_take(&reader, packet, &event, error)))
            step = SCAN_FAILED;
        else if (!packet.data)
            step = SCAN_DONE;
        else if (event.offset != 0)
            step = handle(context, &event, &reader.next, error);
    }
    dump_close(&dump);
    return step == SCAN_DONE;
}

bool log_scan(const DatabaseOptions *options, const LogPlace *from, ScanHandler *handle,
              void *context, Error *error)
{
    return scan(options, &(DumpRequest){.place = from}, handle, context, error);
}

bool log_scan_after(const DatabaseOptions *options, const GtidSet *gtids, ScanHandler *handle,
                    void *context, Error *error)
{
    return scan(options, &(DumpRequest){.gtids = gtids}, handle, context, error);
}
