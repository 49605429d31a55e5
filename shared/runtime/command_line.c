#include "runtime/command_line.h"

#include "core/version.h"
#include "runtime/cat.h"
#include "runtime/config.h"
#include "runtime/destination.h"
#include "runtime/help.h"
#include "runtime/on_demand.h"
#include "runtime/postman.h"
#include "runtime/run.h"
#include "runtime/snapshot_command.h"
#include "runtime/stop.h"
#include "runtime/system.h"

#include <getopt.h>
#include <stdio.h>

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

static bool execute_run(Invocation *invocation, Error *error)
{
    Arena *arena = &invocation->arena;
    if (invocation->operand_count != 1)
        return FAIL(error, ERROR_CONFIG, "run takes one config file.");
    Options options;
    if (!load_options(invocation, &options, error))
        return false;
    destination_check(arena, &options, error);
    if (error->kind != ERROR_NONE)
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
    Pipeline pipeline = {&options, kind->link,
                         stream,   on_demand_source_new(arena, &options, kind, stream),
                         sink,     .may_stand_by = !invocation->until_caught_up};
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
    {"run", "ofwsuh", execute_run}, {"cat", "rh", execute_cat},
    {"help", "h", execute_help},    {"--help", "", execute_help},
    {"-h", "", execute_help},       {"--version", "", execute_version},
    {"peek", NULL, NULL},           {"check", NULL, NULL},
    {"status", NULL, NULL},         {"snapshot", "ofwsxh", execute_snapshot},
    {"adopt", NULL, NULL},          {"drop", NULL, NULL},
    {"load", NULL, NULL},
};

static bool take_flag(Invocation *invocation, int letter, Error *error)
{
    Arena *arena = &invocation->arena;
    const char *equals;
    switch (letter) {
    case 'o':
        invocation->output = optarg;
        break;
    case 'w':
        invocation->worker = optarg;
        break;
    case 'f':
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
        return FAIL(error, ERROR_CONFIG, "A command is needed: run, snapshot, cat or help.");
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
    Invocation invocation = {.kind = kind, .arena.allocator = HEAP};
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
