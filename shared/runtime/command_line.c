#include "runtime/command_line.h"

#include "core/version.h"
#include "runtime/adopt_command.h"
#include "runtime/cat.h"
#include "runtime/config.h"
#include "runtime/destination.h"
#include "runtime/drop_command.h"
#include "runtime/help.h"
#include "runtime/load_command.h"
#include "runtime/on_demand.h"
#include "runtime/peek_command.h"
#include "runtime/postman.h"
#include "runtime/run.h"
#include "runtime/snapshot_command.h"
#include "runtime/stop.h"
#include "runtime/system.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_DONE = 0, EXIT_OTHER = 1, EXIT_CONFIG = 2, EXIT_PERMANENT = 3 };

typedef struct Invocation {
    const SourceKind *kind;
    Arena arena;
    const char *const *operands;
    size_t operand_count;
    const char *output;
    const char *worker;
    Properties properties;
    bool until_caught_up;
    bool readable;
    bool stops;
    bool is_confirmed;
    bool has_format;
    AdoptRequest adoption;
    PeekRequest peek;
    bool wants_help;
} Invocation;

typedef struct Command {
    const char *name;
    const char *flags; /* the letters of those in FLAGS that it takes */
    bool (*execute)(Invocation *invocation, Error *error);
} Command;

static const struct option FLAGS[] = {
    {"output", required_argument, NULL, 'o'},
    {"format", required_argument, NULL, 'f'},
    {"worker", required_argument, NULL, 'w'},
    {"set", required_argument, NULL, 's'},
    {"until-caught-up", no_argument, NULL, 'u'},
    {"readable", no_argument, NULL, 'r'},
    {"stop", no_argument, NULL, 'x'},
    {"dry-run", no_argument, NULL, 'd'},
    {"at", required_argument, NULL, 'a'},
    {"limit", required_argument, NULL, 'l'},
    {"follow", no_argument, NULL, 'F'},
    {"yes", no_argument, NULL, 'y'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

/* Mistakes in the options are only added to `error`, so that others can join the report. */
static bool load_options(Invocation *invocation, Options *options, Error *error)
{
    Arena *arena = &invocation->arena;
    if (!config_load(arena, invocation->operands[0], invocation->worker, &invocation->properties,
                     error))
        return false;
    const char *format = properties_find(&invocation->properties, "format");
    if (invocation->output && (!format || !*format))
        properties_add(arena, &invocation->properties, (Property){"format", "avro", RANK_FLAG + 1});
    options_parse(arena, &invocation->properties, invocation->kind->scope, options, error);
    options->output = invocation->output;
    invocation->kind->check_options(options, error);
    postman_check_options(options, error);
    return true;
}

static bool execute_snapshot(Invocation *invocation, Error *error)
{
    if (invocation->operand_count < (invocation->stops ? 1 : 2))
        return FAIL(error, ERROR_CONFIG, "snapshot takes a config file, and then tables.");
    Options options;
    return load_options(invocation, &options, error) && error->kind == ERROR_NONE &&
           snapshot_command(&invocation->arena, &options, invocation->kind, invocation->stops,
                            invocation->operands + 1, invocation->operand_count - 1, error);
}

/* For a command with a destination, whose operands are described by `usage`. */
static bool prepare(Invocation *invocation, size_t operand_count, const char *usage,
                    Options *options, Error *error)
{
    if (invocation->operand_count != operand_count)
        return FAIL(error, ERROR_CONFIG, "%s", usage);
    if (!load_options(invocation, options, error))
        return false;
    destination_check(&invocation->arena, options, error);
    return error->kind == ERROR_NONE;
}

static bool execute_adopt(Invocation *invocation, Error *error)
{
    Options options;
    if (invocation->operand_count != 1)
        return FAIL(error, ERROR_CONFIG, "adopt takes one config file.");
    if (!load_options(invocation, &options, error))
        return false;
    /* Beside --output, the brokers only have Debezium's offset. */
    invocation->adoption.brokers = options.kafka.bootstrap_servers;
    if (options.output)
        options.kafka.bootstrap_servers = NULL;
    destination_check(&invocation->arena, &options, error);
    return error->kind == ERROR_NONE &&
           adopt_command(&invocation->arena, &options, invocation->kind, &invocation->adoption,
                         error);
}

static bool execute_drop(Invocation *invocation, Error *error)
{
    Options options;
    return prepare(invocation, 1, "drop takes one config file.", &options, error) &&
           drop_command(&invocation->arena, &options, invocation->kind, invocation->is_confirmed,
                        error);
}

static bool execute_load(Invocation *invocation, Error *error)
{
    Options options;
    return prepare(invocation, 2, "load takes a config file, and then a file of frames or -.",
                   &options, error) &&
           load_command(&invocation->arena, &options, invocation->kind, invocation->operands[1],
                        error);
}

/* With no destination, the position is looked for where that of standard output would be. */
static bool execute_peek(Invocation *invocation, Error *error)
{
    Arena *arena = &invocation->arena;
    if (invocation->operand_count != 1)
        return FAIL(error, ERROR_CONFIG, "peek takes one config file.");
    Options options;
    if (!load_options(invocation, &options, error) || error->kind != ERROR_NONE)
        return false;
    if (!invocation->has_format) {
        peek_add_properties(arena, &options, RANK_FLAG + 1, &invocation->properties);
        options_parse(arena, &invocation->properties, invocation->kind->scope, &options, error);
    }
    options.output =
        invocation->output || options.kafka.bootstrap_servers ? invocation->output : "-";
    return error->kind == ERROR_NONE &&
           peek_command(arena, &options, invocation->kind, &invocation->peek, error);
}

static bool execute_run(Invocation *invocation, Error *error)
{
    Arena *arena = &invocation->arena;
    Options options;
    if (!prepare(invocation, 1, "run takes one config file.", &options, error))
        return false;
    for (size_t i = 0; i < options.ignored.count; i++)
        log_line("%s has no meaning here: %s.", options.ignored.items[i].name,
                 options.ignored.items[i].value);

    const SourceKind *kind = invocation->kind;
    Source *stream = kind->create(arena, &options, invocation->until_caught_up);
    stop_watch_signals();
    Sink *sink = destination_open(arena, &options, error);
    if (!sink)
        return false;
    Pipeline pipeline = {
        &options,
        kind->link,
        stream,
        on_demand_source_new(arena, &options, kind, stream, sink->transaction_millis_max > 0),
        sink,
        .may_stand_by = !invocation->until_caught_up};
    bool done = run_pipeline(&pipeline, error);
    sink->close(sink);
    return done;
}

static bool execute_cat(Invocation *invocation, Error *error)
{
    static const char *const standard_input[] = {"-"};
    if (invocation->operand_count == 0)
        return cat_files(standard_input, 1, invocation->readable, error);
    return cat_files(invocation->operands, invocation->operand_count, invocation->readable, error);
}

static bool execute_help(Invocation *invocation, Error *error)
{
    if (invocation->operand_count == 0 || invocation->wants_help)
        help_print_usage(invocation->kind);
    else if (strcmp(invocation->operands[0], "properties") == 0)
        help_print_properties();
    else if (!help_print_matching(invocation->kind->scope, invocation->operands[0]))
        return FAIL(error, ERROR_CONFIG,
                    "No property's name holds \"%s\". \"help properties\" lists them all.",
                    invocation->operands[0]);
    return true;
}

static bool execute_version(Invocation *invocation, Error *error)
{
    (void)error;
    printf("%s %s\n", invocation->kind->program, ROWCAST_VERSION);
    return true;
}

static const Command COMMANDS[] = {
    {"run", "ofwsuh", execute_run},
    {"cat", "rh", execute_cat},
    {"help", "h", execute_help},
    {"--help", "", execute_help},
    {"-h", "", execute_help},
    {"--version", "", execute_version},
    {"peek", "ofwslFh", execute_peek},
    {"check", NULL, NULL},
    {"status", NULL, NULL},
    {"snapshot", "ofwsxh", execute_snapshot},
    {"adopt", "ofwsdah", execute_adopt},
    {"drop", "ofwsyh", execute_drop},
    {"load", "ofwsh", execute_load},
};

static bool take_flag(Invocation *invocation, int letter, Error *error)
{
    Arena *arena = &invocation->arena;
    const char *equals;
    char *end;
    switch (letter) {
    case 'o':
        invocation->output = optarg;
        break;
    case 'w':
        invocation->worker = optarg;
        break;
    case 'f':
        invocation->has_format = true;
        properties_add(arena, &invocation->properties, (Property){"format", optarg, RANK_FLAG + 1});
        break;
    case 's':
        if (!(equals = strchr(optarg, '=')))
            return FAIL(error, ERROR_CONFIG, "--set takes KEY=VALUE.");
        properties_add(arena, &invocation->properties,
                       (Property){arena_copy(arena, optarg, (size_t)(equals - optarg)), equals + 1,
                                  RANK_FLAG});
        break;
    case 'u':
        invocation->until_caught_up = true;
        break;
    case 'd':
        invocation->adoption.is_dry_run = true;
        break;
    case 'a':
        invocation->adoption.at = text_trimmed(arena, bytes_of_text(optarg));
        return *invocation->adoption.at || FAIL(error, ERROR_CONFIG, "--at needs a position.");
    case 'l':
        invocation->peek.limit = strtoll(optarg, &end, 10);
        return (invocation->peek.limit > 0 && !*end) ||
               FAIL(error, ERROR_CONFIG, "--limit takes a whole number from 1.");
    case 'F':
        invocation->peek.follows = true;
        break;
    case 'y':
        invocation->is_confirmed = true;
        break;
    case 'x':
        invocation->stops = true;
        break;
    case 'r':
        invocation->readable = true;
        break;
    default:
        invocation->wants_help = true;
    }
    return true;
}

/* argv[0] is the command. */
static bool parse_arguments(Invocation *invocation, const Command *command, int argc, char **argv,
                            Error *error)
{
    opterr = 0;
    for (int letter, index = -1; (letter = getopt_long(argc, argv, ":h", FLAGS, &index)) != -1;
         index = -1) {
        const char *typed = argv[optind - 1];
        if (letter == ':')
            return FAIL(error, ERROR_CONFIG, "%s needs a value.", typed);
        if (index >= 0 && !strchr(command->flags, letter))
            return FAIL(error, ERROR_CONFIG, "%s does not take --%s. See --help.", command->name,
                        FLAGS[index].name);
        if (letter == '?')
            return FAIL(error, ERROR_CONFIG, "Unknown option %.*s. See --help.",
                        (int)strcspn(typed, "="), typed);
        if (!take_flag(invocation, letter, error))
            return false;
    }
    invocation->operands = (const char *const *)argv + optind;
    invocation->operand_count = (size_t)(argc - optind);
    return true;
}

static bool dispatch(Invocation *invocation, int argc, char **argv, Error *error)
{
    if (argc < 2)
        return FAIL(error, ERROR_CONFIG, "A command is needed, such as run, peek or help.");
    for (const Command *command = COMMANDS; command < COMMANDS + COUNT_OF(COMMANDS); command++) {
        if (strcmp(argv[1], command->name) != 0)
            continue;
        if (!command->execute)
            return FAIL(error, ERROR_CONFIG, "The command %s is not supported yet.", command->name);
        return parse_arguments(invocation, command, argc - 1, argv + 1, error) &&
               (invocation->wants_help ? execute_help : command->execute)(invocation, error);
    }
    return FAIL(error, ERROR_CONFIG, "Unknown command \"%s\". See --help.", argv[1]);
}

int command_line_main(const SourceKind *kind, int argc, char **argv)
{
    log_set_program(kind->program);
    Invocation invocation = {.kind = kind, .arena.allocator = HEAP, .peek.limit = INT64_MAX};
    Error error = {0};
    bool done = dispatch(&invocation, argc, argv, &error);
    arena_free(&invocation.arena);
    if (done)
        return EXIT_DONE;
    log_line("%s", error.message);
    return error.kind == ERROR_CONFIG      ? EXIT_CONFIG
           : error.kind == ERROR_PERMANENT ? EXIT_PERMANENT
                                           : EXIT_OTHER;
}
