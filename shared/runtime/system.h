/* The heap, the clock, threads, files and the log, as the programs use them. */
#pragma once

#include "core/buffer.h"
#include "core/digits.h"
#include "core/error.h"

#include <pthread.h>

/* These exit when memory runs out. The stored position makes that safe. */
extern const Allocator HEAP;
void *heap_zeroed(size_t size);
char *heap_text(Bytes text);

/* Monotonic. */
int64_t clock_millis(void);
void sleep_millis(int64_t millis);

/* Since 1970. */
int64_t wall_clock_millis(void);

typedef struct Uuid {
    char text[UUID_TEXT_LENGTH + 1];
} Uuid;

Uuid random_uuid(void);

/* The thread gets no signals: they are for the main thread, whose waits they should end. */
bool thread_start(pthread_t *thread, void *(*body)(void *), void *argument, Error *error);

void log_set_program(const char *name);

bool log_is_terminal(void);

/* One line on standard error. Any thread may call it. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_text(const char *text);

/* Sets errno on failure. */
bool write_fully(int descriptor, Bytes bytes);

/* Reads at most `limit` + 1 bytes into `arena`, so that the caller sees an excess. Sets errno on
 * failure. */
bool read_file(Arena *arena, const char *path, size_t limit, Bytes *contents);
