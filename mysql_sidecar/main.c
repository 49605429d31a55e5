#include "binlog_source.h"
#include "binlog_steward.h"
#include "runtime/command_line.h"

static void check_options(const Options *options, Error *error)
{
    if (options->time_mode == TIME_ADAPTIVE)
        error_add(error, ERROR_CONFIG,
                  "time.precision.mode: \"adaptive\" cannot carry the range of MySQL's TIME. Use "
                  "adaptive_time_microseconds.");
    if (options->gtid_include.count > 0 && options->gtid_exclude.count > 0)
        error_add(error, ERROR_CONFIG,
                  "gtid.source.includes and gtid.source.excludes cannot both be set. Remove one.");
}

int main(int argc, char **argv)
{
    static const SourceKind mysql = {"rowcast-mysql",     "MySQL or MariaDB",   SCOPE_MYSQL,
                                     check_options,       binlog_source_create, &BINLOG_LINK,
                                     &BINLOG_SNAPSHOTTER, &BINLOG_CHUNKER,      &BINLOG_STEWARD};
    return command_line_main(&mysql, argc, argv);
}
