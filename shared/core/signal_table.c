#include "core/signal_table.h"

/* As in Debezium, the columns go by their places. */
enum { ID, TYPE, DATA, SIGNAL_COLUMN_COUNT };

bool signal_table_is(const Options *options, const Table *table)
{
    return signals_come_by(&options->signals, CHANNEL_SOURCE) &&
           signal_options_name_table(&options->signals, table->schema, table->name);
}

static Bytes text_at(const Table *table, const Cell *row, size_t column)
{
    ColumnType type = table->columns[column].type;
    bool is_text = type == COLUMN_TEXT || type == COLUMN_JSON || type == COLUMN_ENUM;
    return is_text && row[column].state == CELL_VALUE ? row[column].bytes : bytes_of_text("");
}

void signal_table_put(const TablePlan *plan, const Change *change, ByteBuffer *out)
{
    const Table *table = plan->layout.table;
    if (change->operation != OPERATION_CREATE)
        return;
    ByteBuffer text = {.allocator = out->allocator};
    if (table->column_count >= SIGNAL_COLUMN_COUNT) {
        buffer_put(&text, text_at(table, change->after, ID));
        buffer_put_byte(&text, '\0');
        buffer_put(&text, text_at(table, change->after, TYPE));
        buffer_put_byte(&text, '\0');
        buffer_put(&text, text_at(table, change->after, DATA));
    }
    frame_put_text(out, FRAME_SIGNAL, buffer_contents(&text));
    buffer_free(&text);
}
