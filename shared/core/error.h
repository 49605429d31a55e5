#pragma once

#include <stdbool.h>

/* Sorted by what the operator, or the run loop, does next. */
typedef enum ErrorKind {
    ERROR_NONE,
    ERROR_TRANSIENT, /* trying again may work */
    ERROR_CONFIG,    /* the command line or the config must change */
    ERROR_PERMANENT, /* a restart meets the same stop */
} ErrorKind;

/* The message names the cause and the way out. It never holds a secret. */
typedef struct Error {
    ErrorKind kind;
    char message[4096];
} Error;

void error_set(Error *error, ErrorKind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds a line, for checks that report all their findings together. */
void error_add(Error *error, ErrorKind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* No further line would show, so a costly one need not be worked out. */
bool error_is_full(const Error *error);

/* For `return FAIL(error, kind, …);` */
#define FAIL(...) (error_set(__VA_ARGS__), false)
