#include "log_scan.h"

bool log_scan(const DatabaseOptions *options, const LogPlace *from, ScanHandler *handle,
              void *context, Error *error)
{
    Dump dump;
    LogReader reader = {0};
    ScanStep step =
        dump_open(&dump, options, &(DumpRequest){.place = from}, error) ? SCAN_GO_ON : SCAN_FAILED;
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
