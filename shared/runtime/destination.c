#include "runtime/destination.h"

#include "runtime/folder_sink.h"
#include "runtime/kafka_position.h"
#include "runtime/kafka_sink.h"
#include "runtime/stdout_sink.h"
#include "runtime/topic_rules.h"

bool destination_is_folder(const Options *options)
{
    return options->output && strcmp(options->output, "-") != 0;
}

void destination_check(Arena *arena, const Options *options, Error *error)
{
    topic_rules_parse(arena, &options->kafka, error);
    /* Reading moves the position, so where the changes go is never a guess. */
    if (options->output && options->kafka.bootstrap_servers)
        error_add(error, ERROR_CONFIG,
                  "There are two destinations: bootstrap.servers and --output. Remove one; --set "
                  "bootstrap.servers= removes the first.");
    else if (!options->output && !options->kafka.bootstrap_servers)
        error_add(
            error, ERROR_CONFIG,
            "There is no destination. Set bootstrap.servers, or use --output DIR or --output -.");
    else if (!options->output)
        kafka_sink_check_options(options, error);
    else if (destination_is_folder(options))
        folder_sink_check_options(options, error);
    else if (options->kafka.exactly_once)
        error_add(error, ERROR_CONFIG,
                  "exactly.once.support=required cannot be kept on standard output. Use Kafka or a "
                  "folder, or --set exactly.once.support=requested.");
}

Sink *destination_open(Arena *arena, const Options *options, Error *error)
{
    if (destination_is_folder(options))
        return folder_sink_open(arena, options);
    return options->output ? stdout_sink_open(arena, options, error)
                           : kafka_sink_open(arena, options, error);
}

Sink *destination_view(Arena *arena, const Options *options, Error *error)
{
    return options->output ? destination_open(arena, options, error)
                           : kafka_position_view(arena, &options->kafka, options->name, error);
}
