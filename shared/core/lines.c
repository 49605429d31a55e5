#include "core/lines.h"

#include "core/json_writer.h"

static void put_or_null(ByteBuffer *out, Bytes json)
{
    buffer_put(out, json.data ? json : bytes_of_text("null"));
}

void line_put(ByteBuffer *out, Bytes topic, const Record *record)
{
    buffer_put_text(out, "{\"topic\":");
    json_put_string(out, topic);
    buffer_put_text(out, ",\"key\":");
    put_or_null(out, record->key);
    buffer_put_text(out, ",\"value\":");
    put_or_null(out, record->value);
    buffer_put_text(out, ",\"headers\":{");
    Pairs headers = record->headers;
    for (Bytes name, value; pairs_take(&headers, &name, &value);) {
        json_put_string(out, name);
        buffer_put_byte(out, ':');
        if (value.data)
            json_put_string(out, value);
        else
            buffer_put_text(out, "null");
        if (headers.count > 0)
            buffer_put_byte(out, ',');
    }
    buffer_put_text(out, "}}\n");
}
