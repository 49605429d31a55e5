#include "transport.h"

#include "runtime/system.h"

#include <inttypes.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    DUMP_NON_BLOCKING = 1,
    DUMP_WITH_ANNOTATIONS = 2, /* MariaDB would otherwise leave gaps in the offsets that we count */
    HEARTBEAT_MILLIS_MAX = 5000,
    ERROR_READING_BINLOG = 1236,
    ERROR_CONNECTION_LOST = 2013,
    ERROR_TLS = 2026,
    ERROR_SAME_SERVER_ID = 4052,
};

#ifdef WITH_MARIADB_CONNECTOR

static bool send_request(Dump *dump, const LogPlace *place, uint32_t server_id, unsigned flags,
                         Bytes gtids)
{
    enum { COMMAND_DUMP = 18, COMMAND_DUMP_GTID = 30 };
    ByteBuffer request = {.allocator = HEAP};
    if (!gtids.data)
        buffer_put_little_endian(&request, place->offset, 4);
    buffer_put_little_endian(&request, flags, 2);
    buffer_put_little_endian(&request, server_id, 4);
    if (gtids.data) {
        buffer_put_little_endian(&request, 0, 4);
        buffer_put_little_endian(&request, place->offset, 8);
        buffer_put_little_endian(&request, gtids.length, 4);
    }
    buffer_put(&request, gtids.data ? gtids : bytes_of_text(place->file));
    MYSQL *client = dump->client;
    int status = client->methods->db_command(
        client, (enum enum_server_command)(gtids.data ? COMMAND_DUMP_GTID : COMMAND_DUMP),
        request.data, request.length, 1, NULL);
    buffer_free(&request);
    return status == 0;
}

static bool receive(Dump *dump, Bytes *packet)
{
    enum { END_MARKER = 0xfe, END_SIZE_MAX = 8 };
    unsigned long length = mysql_net_read_packet(dump->client);
    if (length == (unsigned long)-1 || length == (unsigned)-1)
        return false;
    const unsigned char *data = dump->client->net.read_pos;
    *packet =
        (Bytes){(const char *)data, length <= END_SIZE_MAX && data[0] == END_MARKER ? 0 : length};
    return true;
}

#else

static bool send_request(Dump *dump, const LogPlace *place, uint32_t server_id, unsigned flags,
                         Bytes gtids)
{
    dump->stream = (MYSQL_RPL){
        .file_name = place->file,
        .start_position = place->offset,
        .server_id = server_id,
        .flags = flags | (gtids.data ? MYSQL_RPL_GTID : 0),
        .gtid_set_encoded_size = gtids.length,
        .gtid_set_arg = (void *)gtids.data,
    };
    return mysql_binlog_open(dump->client, &dump->stream) == 0;
}

static bool receive(Dump *dump, Bytes *packet)
{
    bool received = mysql_binlog_fetch(dump->client, &dump->stream) == 0;
    *packet = (Bytes){(const char *)dump->stream.buffer, dump->stream.size};
    return received;
}

#endif

/* Saying that we know of checksums, but expect none, makes the server send each file as it is. It
 * must also wait for as long as the destination holds us up. */
static bool set_up(Dump *dump, const DatabaseOptions *options, const GtidSet *mariadb_gtids,
                   Error *error)
{
    int64_t heartbeat_millis = options->silence_timeout_ms / 4 < HEARTBEAT_MILLIS_MAX
                                   ? options->silence_timeout_ms / 4
                                   : HEARTBEAT_MILLIS_MAX;
    ByteBuffer query = {.allocator = HEAP};
    buffer_format(&query,
                  "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', "
                  "@master_heartbeat_period = %" PRId64 "000000, "
                  "@source_heartbeat_period = %" PRId64 "000000, "
                  "@mariadb_slave_capability = 4, net_write_timeout = 31536000",
                  heartbeat_millis, heartbeat_millis);
    if (mariadb_gtids) {
        buffer_put_text(&query, ", @slave_connect_state = '");
        gtid_set_format(mariadb_gtids, &query);
        buffer_put_text(&query, "'");
    }
    bool done =
        client_execute(dump->client, "prepare to read the binlog", buffer_text(&query), error);
    buffer_free(&query);
    return done;
}

bool dump_open(Dump *dump, const DatabaseOptions *options, const DumpRequest *request, Error *error)
{
    static const LogPlace anywhere = {"", FIRST_EVENT_OFFSET};
    *dump = (Dump){.client = client_open(options, error), .socket = -1};
    if (!dump->client)
        return false;
    dump->socket = client_duplicate_socket(dump->client);
    bool is_mariadb = client_is_mariadb(dump->client);
    if (!set_up(dump, options, is_mariadb ? request->gtids : NULL, error))
        return false;

    ByteBuffer gtids = {.allocator = HEAP};
    if (request->gtids && !is_mariadb)
        gtid_set_encode(request->gtids, &gtids);
    unsigned flags =
        (request->server_id ? 0U : DUMP_NON_BLOCKING) | (is_mariadb ? DUMP_WITH_ANNOTATIONS : 0U);
    bool sent = send_request(dump, request->gtids ? &anywhere : request->place, request->server_id,
                             flags, (Bytes){gtids.data, gtids.length});
    buffer_free(&gtids);
    if (!sent)
        client_explain(dump->client, "ask for the binlog", error);
    return sent;
}

static void explain(MYSQL *client, Error *error)
{
    unsigned number = mysql_errno(client);
    const char *message = mysql_error(client);
    if (number == ERROR_SAME_SERVER_ID ||
        (number == ERROR_READING_BINLOG && strstr(message, "same server_uuid/server_id")))
        error_set(error, ERROR_CONFIG,
                  "Another reader of the binlog has connected with the same server id, and the two "
                  "would evict each other. Give each its own database.server.id.");
    else if (number == ERROR_READING_BINLOG)
        error_set(error, ERROR_PERMANENT,
                  "The server cannot send its binlog from the stored position: %s\nIf the binlog "
                  "was purged, restore its files or read from a replica that has them. " START_ANEW,
                  message);
    else if (number == ERROR_CONNECTION_LOST || number == ERROR_TLS)
        error_set(error, ERROR_TRANSIENT,
                  "Cannot read the binlog: %s. The connection broke, or was silent for "
                  "source.silence.timeout.ms.",
                  message);
    else
        client_explain(client, "read the binlog", error);
}

bool dump_next(Dump *dump, Bytes *packet, Error *error)
{
    if (!receive(dump, packet)) {
        explain(dump->client, error);
        return false;
    }
    /* The first byte only says that this is no error. */
    *packet = packet->length > 0 ? (Bytes){packet->data + 1, packet->length - 1} : (Bytes){NULL, 0};
    return true;
}

void dump_interrupt(Dump *dump)
{
    shutdown(dump->socket, SHUT_RDWR);
}

void dump_close(Dump *dump)
{
    if (!dump->client)
        return;
    dump_interrupt(dump);
    close(dump->socket);
    mysql_close(dump->client);
    dump->client = NULL;
}
