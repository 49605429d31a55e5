#include "runtime/destination.h"

#include "runtime/kafka_sink.h"
#include "runtime/stdout_sink.h"

void destination_check(Arena *arena, const Options *options, Error *error)
{
    /* Reading moves the position, so where the changes go is never a guess. */
    if (options->output && options->kafka.bootstrap_servers)
        error_add(error, ERROR_CONFIG,
                  "There are two destinations: bootstrap.servers and --output. Remove one; --set "
                  "bootstrap.servers= removes the first.");
    else if (!options->output && !options->kafka.bootstrap_servers)
        error_add(error, ERROR_CONFIG,
                  "There is no destination. Set bootstrap.servers, or use --output -.");
    else if (!options->output)
        kafka_sink_check_options(arena, options, error);
    else if (strcmp(options->output, "-") != 0)
        error_add(
            error, ERROR_CONFIG,
            "--output: not supported yet: files in a folder. Use --output - and redirect it.");
    else if (options->kafka.exactly_once)
        error_add(error, ERROR_CONFIG,
                  "exactly.once.support=required cannot be kept on standard output. Use Kafka or a "
                  "folder, or --set exactly.once.support=requested.");
}

Sink *destination_open(Arena *arena, const Options *options, Error *error)
{
    return options->output ? stdout_sink_open(arena, options, error)
                           : kafka_sink_open(arena, options, error);
}
