/* What rowcast-pg and the plugin agree on, beginning with the options that only it sends. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Properties in Java's syntax. One option, since the server cuts an option's name at 63 bytes. */
#define PLUGIN_OPTION_CONFIG "config"

/* RELAY_PROTOCOL_VERSION. Asks for frames whatever the format, for failures as frames, and for a
 * check of the tables at the start. */
#define PLUGIN_OPTION_RELAY "relay"
enum { RELAY_PROTOCOL_VERSION = 3 };

/* The end of the last commit that was delivered, in decimal, so that source.sequence goes on. */
#define PLUGIN_OPTION_LAST_COMMIT "last.commit"

/* Where a transaction ends, a space, and how many of its changes were delivered, in decimal. Their
 * records are left out. All changes count, so the number holds under another config. */
#define PLUGIN_OPTION_UNFINISHED "unfinished"

/* The last change that Debezium delivered: its transaction's id, its position, and how many changes
 * with that position came up to it, in decimal. The records of that transaction so far are left
 * out. */
#define PLUGIN_OPTION_ADOPTED "adopted"

/* Asks for each finding of core/survey.h, as a notice of the level INFO. */
#define PLUGIN_OPTION_SURVEY "survey"

/* A setting of the session, not an option, since the server logs the options with any error: the
 * salts of the hashing masks in their order, as a list in hex. */
#define SETTING_SALTS "rowcast.salts"

/* Each result of rowcast.rows() starts with a byte that is 1 for an edge, and the number of rows in
 * four bytes, the lowest first. A message follows. */
enum { PART_HEADER_SIZE = 5 };

/* The server's header of a message has two positions, both 0 unless it ends a transaction. For the
 * relay, the plugin always sets the second to where the transaction ends. After the message it puts
 * the number of the transaction's changes so far, the place in the log of its commit record's
 * checksum, and the bytes there. */
enum {
    DATA_HEADER_SIZE = 1 + 3 * 8,
    DATA_COMMIT_OFFSET = 1 + 8,
    ANCHOR_CHECKSUM_SIZE = 4,
    DATA_TRAILER_SIZE = 2 * 8 + ANCHOR_CHECKSUM_SIZE,
};

#define PLUGIN_NAME "rowcast"

static inline bool table_is_built_in(const char *schema, const char *table)
{
    return strcmp(table, "spatial_ref_sys") == 0 || strcmp(schema, "information_schema") == 0;
}
