#include "runtime/job_runner.h"

#include "runtime/newcomers.h"
#include "runtime/system.h"

enum { RETRY_MILLIS_FIRST = 100, RETRY_MILLIS_MAX = 10000 };

void job_runner_init(JobRunner *runner, const Options *options, const SourceKind *kind,
                     Source *stream, Agenda *agenda)
{
    *runner = (JobRunner){kind,
                          stream,
                          {options, kind->chunker, .agenda = agenda},
                          .has_newcomers = newcomers_may_exist(agenda, options)};
    if (!runner->has_newcomers)
        newcomers_settle(agenda, options);
}

static void close_reader(JobRunner *runner)
{
    if (runner->reader)
        runner->kind->chunker->close(runner->reader);
    runner->reader = NULL;
}

void job_runner_free(JobRunner *runner)
{
    close_reader(runner);
    incremental_free(&runner->incremental);
}

void job_runner_forget_newcomers(JobRunner *runner)
{
    if (runner->has_newcomers)
        newcomers_settle(runner->incremental.agenda, runner->incremental.options);
    runner->has_newcomers = false;
}

static bool needs_tables(const JobRunner *runner)
{
    return runner->has_newcomers || json_item_count(runner->incremental.agenda->inbox) > 0;
}

bool job_runner_has_work(const JobRunner *runner)
{
    return needs_tables(runner) || agenda_next_job(runner->incremental.agenda);
}

bool job_runner_is_due(const JobRunner *runner)
{
    bool awaits_stream = runner->incremental.has_chunk ||
                         (runner->blocking == BLOCKING_AFTER_WINDOW &&
                          !runner->kind->chunker->has_passed_window(runner->stream));
    return (needs_tables(runner) || (!awaits_stream && job_runner_has_work(runner))) &&
           clock_millis() >= runner->retry_due;
}

void job_runner_rest(JobRunner *runner)
{
    if (!job_runner_has_work(runner))
        close_reader(runner);
}

static bool take_signals(JobRunner *runner, Error *error)
{
    Incremental *incremental = &runner->incremental;
    Arena arena = {.allocator = HEAP};
    SnapshotTable *tables;
    size_t count;
    bool listed = runner->kind->chunker->list(runner->reader, &arena, &tables, &count, error);
    if (listed) {
        if (runner->has_newcomers)
            newcomers_report(incremental->agenda, incremental->options, runner->kind->program,
                             tables, count);
        job_runner_forget_newcomers(runner);
        agenda_take_signals(incremental->agenda, tables, count);
    }
    /* The chunk of a job that is stopped is not sent. */
    if (incremental->job != json_object_array_get_idx(incremental->agenda->queue, 0))
        incremental_free(incremental);
    arena_free(&arena);
    return listed;
}

/* DDL can fail one try, so a job gets two. */
static void handle_failure(JobRunner *runner, json_object *job, const Error *error)
{
    close_reader(runner);
    bool is_lasting = job && error->kind != ERROR_TRANSIENT;
    if (is_lasting && runner->has_failed) {
        SnapshotTable table = agenda_table_of(job);
        log_line("snapshot: %s.%s is given up; ask for it again once this is put right. %s",
                 table.schema, table.name, error->message);
        agenda_end_job(runner->incremental.agenda, "SQL_EXCEPTION", 0);
    } else if (!is_lasting) {
        runner->retry_pause = runner->retry_pause * 2 + RETRY_MILLIS_FIRST;
        if (runner->retry_pause > RETRY_MILLIS_MAX)
            runner->retry_pause = RETRY_MILLIS_MAX;
        runner->retry_due = clock_millis() + runner->retry_pause;
        log_line("snapshot: %s Trying again.", error->message);
    }
    runner->has_failed = is_lasting && !runner->has_failed;
}

void job_runner_step(JobRunner *runner)
{
    Error error = {0};
    if (!runner->reader)
        runner->reader = runner->kind->chunker->connect(runner->stream, &error);
    json_object *job = runner->reader && !needs_tables(runner)
                           ? agenda_next_job(runner->incremental.agenda)
                           : NULL;
    Blocking next = !agenda_job_is_blocking(job)           ? BLOCKING_NOT_DUE
                    : runner->blocking == BLOCKING_NOT_DUE ? BLOCKING_AFTER_WINDOW
                                                           : BLOCKING_NOW;
    runner->blocking = BLOCKING_NOT_DUE;
    if (!runner->reader ||
        !(job ? incremental_read(&runner->incremental, runner->reader, job, &error)
              : take_signals(runner, &error))) {
        handle_failure(runner, job, &error);
        return;
    }
    runner->blocking = next;
    runner->has_failed = false;
    runner->retry_pause = 0;
}
