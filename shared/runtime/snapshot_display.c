#include "runtime/snapshot_display.h"

#include "runtime/destination.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { BAR_MILLIS = 200, LINE_MILLIS = 10000, BAR_WIDTH = 20, NAME_WIDTH = 24, BARS_MAX = 8 };

static int64_t interval(bool has_bars)
{
    return has_bars ? BAR_MILLIS : LINE_MILLIS;
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

Display display_begin(Round *round)
{
    /* Records that are printed on the same screen would run into the bars. */
    bool has_bars =
        log_is_terminal() && (round->options->kafka.bootstrap_servers ||
                              destination_is_folder(round->options) || !isatty(STDOUT_FILENO));
    log_line("snapshot: %zu table%s to read", round->table_count,
             plural((int64_t)round->table_count));
    return (Display){.round = round,
                     .meters = ARENA_NEW(&round->arena, TableMeter, round->table_count),
                     .began = clock_millis(),
                     .due = clock_millis() + interval(has_bars),
                     .has_bars = has_bars};
}

void display_count(Display *display, size_t table, int64_t rows)
{
    TableMeter *meter = &display->meters[table];
    meter->began = meter->began ? meter->began : clock_millis();
    meter->rows += rows;
    display->rows += rows;
}

void display_finish_table(Display *display, size_t table)
{
    display->meters[table].is_done = true;
    display->done_count++;
}

/* An estimate may be too low, so a table that is not done is never shown as whole. */
static double share_of(const TableMeter *meter, const SnapshotTable *table)
{
    double share =
        (double)meter->rows / (double)(table->row_estimate > 0 ? table->row_estimate : 1);
    return share < 0.99 ? share : 0.99;
}

static void put_pace(ByteBuffer *out, const TableMeter *meter, const SnapshotTable *table)
{
    int64_t rate = meter->rows * 1000 / (clock_millis() - meter->began + 1) + 1;
    int64_t seconds = (table->row_estimate - meter->rows) / rate;
    buffer_format(out, "%.0f%%, %" PRId64 " rows/s", share_of(meter, table) * 100, rate);
    if (meter->rows < table->row_estimate)
        buffer_format(out, ", %" PRId64 ":%02" PRId64 ":%02" PRId64 " left", seconds / 3600,
                      seconds / 60 % 60, seconds % 60);
}

static void put_bar(ByteBuffer *out, const TableMeter *meter, const SnapshotTable *table)
{
    buffer_format(out, "%-*.*s [", NAME_WIDTH, NAME_WIDTH, table->name);
    for (int i = 0; i < BAR_WIDTH; i++)
        buffer_put_byte(out, i < (int)(share_of(meter, table) * BAR_WIDTH) ? '#' : ' ');
    buffer_put_text(out, "] ");
    put_pace(out, meter, table);
    buffer_put_byte(out, '\n');
}

void display_refresh(Display *display)
{
    if (clock_millis() < display->due)
        return;
    display->due = clock_millis() + interval(display->has_bars);
    ByteBuffer text = {.allocator = HEAP};
    int count = 0;
    for (size_t i = 0; i < display->round->table_count && count < BARS_MAX; i++) {
        const TableMeter *meter = &display->meters[i];
        const SnapshotTable *table = &display->round->tables[i];
        if (!meter->began || meter->is_done)
            continue;
        count++;
        if (display->has_bars) {
            put_bar(&text, meter, table);
        } else {
            buffer_format(&text, "; %s.%s ", table->schema, table->name);
            put_pace(&text, meter, table);
        }
    }
    /* The cursor goes back up, so that the next bars or line of the log take their place. A line
     * that wrapped would spoil the count, so wrapping is off. */
    if (!display->has_bars)
        log_line("snapshot: %zu of %zu tables done, %" PRId64 " rows%s", display->done_count,
                 display->round->table_count, display->rows, buffer_text(&text));
    else if (count > 0)
        fprintf(stderr, "\033[J\033[?7l%s\033[?7h\033[%dA", buffer_text(&text), count);
    buffer_free(&text);
}

void display_end(const Display *display)
{
    log_line("snapshot: read %" PRId64 " row%s of %zu table%s in %.1f s", display->rows,
             plural(display->rows), display->round->table_count,
             plural((int64_t)display->round->table_count),
             (double)(clock_millis() - display->began) / 1000);
}
