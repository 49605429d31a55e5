/* Takes the agenda a step at a time, on a connection of its own. The changes go on whatever happens
 * here. */
#pragma once

#include "runtime/incremental.h"

/* Before a blocking snapshot the stream catches up, so that few older changes follow its rows. */
typedef enum Blocking { BLOCKING_NOT_DUE, BLOCKING_AFTER_WINDOW, BLOCKING_NOW } Blocking;

typedef struct JobRunner {
    const SourceKind *kind;
    Source *stream;
    Incremental incremental;
    void *reader;
    Blocking blocking;
    bool has_newcomers;
    bool has_failed; /* for good, at the last try */
    int64_t retry_due;
    int64_t retry_pause;
} JobRunner;

/* It must not move. */
void job_runner_init(JobRunner *runner, const Options *options, const SourceKind *kind,
                     Source *stream, Agenda *agenda);
void job_runner_free(JobRunner *runner);

bool job_runner_has_work(const JobRunner *runner);

/* Whether a step can be taken, once the stream is between transactions. */
bool job_runner_is_due(const JobRunner *runner);
void job_runner_step(JobRunner *runner);

/* Closes its connection, if nothing is left to do. */
void job_runner_rest(JobRunner *runner);

/* A snapshot of all tables is being read. */
void job_runner_forget_newcomers(JobRunner *runner);
