/* The options under which tables are read beside the stream: signals, and reselected columns. */
#pragma once

#include "core/pattern.h"
#include "core/properties.h"

typedef enum Channel {
    CHANNEL_SOURCE,
    CHANNEL_KAFKA,
    CHANNEL_FILE,
    CHANNEL_JMX,
    CHANNEL_IN_PROCESS
} Channel;

typedef struct SignalOptions {
    const char *tables_text;
    const char **tables;
    size_t table_count;
    const char *file;
    const char *topic;
    const char *bootstrap_servers;
    const char *group;
    int64_t chunk_size;
    unsigned channels; /* a bit for each Channel */
} SignalOptions;

enum { NOTIFY_BY_SINK };

typedef struct NotificationOptions {
    const char *topic;
    unsigned channels;
} NotificationOptions;

typedef enum ReselectFailure { RESELECT_WARN, RESELECT_FAIL } ReselectFailure;

typedef struct ReselectOptions {
    const char *class; /* NULL unless it is on */
    PatternList include;
    PatternList exclude;
    ReselectFailure failure;
    bool takes_unavailable;
    bool takes_null;
    bool uses_event_key;
} ReselectOptions;

static inline bool signals_come_by(const SignalOptions *options, Channel channel)
{
    return (options->channels >> channel & 1) != 0;
}

/* Gives the post-processor's properties the names that the table of options has for them. */
Properties post_processor_rename(Arena *arena, const Properties *given, Error *error);

/* A table's name as it is typed in a signal or a config, without the quotes around its parts. */
const char *table_name_unquoted(Arena *arena, const char *name);

void signal_options_derive(Arena *arena, SignalOptions *options, const char *topic_prefix);
bool signal_options_name_table(const SignalOptions *options, const char *schema, const char *table);
