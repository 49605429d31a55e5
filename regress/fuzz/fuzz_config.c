/* A byte of choices, a config, a worker's file, and what any other file holds. */
#include "runtime/config.h"
#include "runtime/topic_rules.h"
#include "support.h"

#include <stdlib.h>

enum { IS_MYSQL = 1, HAS_WORKER = 2 };

static Bytes connector_file;
static Bytes worker_file;
static Bytes other_file;

/* So an input can name any path, and none is opened. */
bool read_file(Arena *arena, const char *path, size_t limit, Bytes *contents)
{
    Bytes file = strcmp(path, "connector") == 0 ? connector_file
                 : strcmp(path, "worker") == 0  ? worker_file
                                                : other_file;
    *contents = (Bytes){arena_copy(arena, file.data, file.length), file.length};
    return true;
}

void fuzz(Bytes input, Arena *arena)
{
    if (!getenv("SECRET")) {
        clearenv();
        setenv("SECRET", "a${b:c}\xff", 1);
    }
    unsigned choices = take_byte(&input);
    connector_file = take_part(&input, arena);
    worker_file = take_part(&input, arena);
    other_file = take_part(&input, arena);

    Error error = {0};
    Properties properties = {0};
    if (!config_load(arena, "connector", choices & HAS_WORKER ? "worker" : NULL, &properties,
                     &error)) {
        REQUIRE(error.kind == ERROR_CONFIG);
        return;
    }
    Options options;
    options_parse(arena, &properties, choices & IS_MYSQL ? SCOPE_MYSQL : SCOPE_POSTGRESQL, &options,
                  &error);
    TopicRules rules = topic_rules_parse(arena, &options.kafka, &error);
    if (error.kind != ERROR_NONE)
        return;
    const TopicRule *rule;
    REQUIRE(topic_rules_find(&rules, "shop.public.boats", &rule, &error) ||
            error.kind == ERROR_CONFIG);

    /* The plugin must be able to read what the relay sends it. */
    ByteBuffer sent = {.allocator = HEAP};
    Properties received = {0};
    properties_format(&sent, &options.shaping);
    REQUIRE(properties_parse(arena, buffer_contents(&sent), "sent", 0, &received, &error));
    REQUIRE(received.count == options.shaping.count);
    buffer_free(&sent);
}
