/* Shows how far a snapshot is: on a terminal as bars, and elsewhere as a line now and then. */
#pragma once

#include "runtime/snapshotter.h"

typedef struct TableMeter {
    int64_t rows;
    int64_t began; /* 0 until its first row */
    bool is_done;
} TableMeter;

typedef struct Display {
    const Round *round;
    TableMeter *meters;
    size_t done_count;
    int64_t rows;
    int64_t began;
    int64_t due;
    bool has_bars;
} Display;

/* It lives in the round's arena. */
Display display_begin(Round *round);
void display_count(Display *display, size_t table, int64_t rows);
void display_finish_table(Display *display, size_t table);

/* Call often. */
void display_refresh(Display *display);
void display_end(const Display *display);
