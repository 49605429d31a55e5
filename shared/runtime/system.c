#include "runtime/system.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static const char *program_name = "rowcast";

static void *resize(void *context, void *block, size_t size)
{
    (void)context;
    void *resized = realloc(block, size);
    if (!resized) {
        log_line("Out of memory: %zu bytes could not be had.", size);
        _exit(EXIT_FAILURE);
    }
    return resized;
}

static void release(void *context, void *block)
{
    (void)context;
    free(block);
}

const Allocator HEAP = {resize, release, NULL};

void *heap_zeroed(size_t size)
{
    return memset(resize(NULL, NULL, size), 0, size);
}

char *heap_text(Bytes text)
{
    return memcpy(heap_zeroed(text.length + 1), text.data, text.length);
}

int64_t clock_millis(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t wall_clock_millis(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

Uuid random_uuid(void)
{
    Uuid uuid = {""};
    unsigned char random[16] = {0};
    (void)!getrandom(random, sizeof random, 0);
    digits_versioned_uuid(uuid.text, random, 4);
    return uuid;
}

void sleep_millis(int64_t millis)
{
    nanosleep(&(struct timespec){millis / 1000, millis % 1000 * 1000000}, NULL);
}

bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, Error *error)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    int failure = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return !failure ||
           FAIL(error, ERROR_TRANSIENT, "Cannot start a thread: %s.", strerror(failure));
}

void log_set_program(const char *name)
{
    program_name = name;
}

bool log_is_terminal(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && kind && strcmp(kind, "dumb") != 0;
}

void log_line(const char *format, ...)
{
    char message[2 * sizeof(Error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* On a terminal there may be bars of progress below the cursor. */
    fprintf(stderr, "%s%s: %s\n", log_is_terminal() ? "\033[J" : "", program_name, message);
}

void log_text(const char *text)
{
    log_line("%s", text);
}

bool write_fully(int descriptor, Bytes bytes)
{
    while (bytes.length > 0) {
        ssize_t written = write(descriptor, bytes.data, bytes.length);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0)
            bytes = (Bytes){bytes.data + written, bytes.length - (size_t)written};
    }
    return true;
}

bool read_file(Arena *arena, const char *path, size_t limit, Bytes *contents)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    ByteBuffer buffer = {.allocator = HEAP};
    buffer.length = fread(buffer_reserve(&buffer, limit + 1), 1, limit + 1, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    *contents = buffer_move_to(&buffer, arena);
    errno = cause;
    return cause == 0;
}
