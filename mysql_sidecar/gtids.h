/* Global transaction ids, of MySQL and of MariaDB. */
#pragma once

#include "core/buffer.h"

enum { GTID_TAG_MAX = 32, GTID_TEXT_MAX = 96 };

typedef struct Gtid {
    unsigned char uuid[16];     /* MySQL */
    char tag[GTID_TAG_MAX + 1]; /* MySQL; padded with NULs */
    uint32_t domain;            /* MariaDB */
    uint32_t server;            /* MariaDB */
    uint64_t number;
} Gtid;

typedef struct GtidRange {
    Gtid first;
    uint64_t last;
} GtidRange;

/* MySQL's set holds every transaction. MariaDB's holds the latest of each domain. `{is_mariadb}` is
 * an empty set. */
typedef struct GtidSet {
    bool is_mariadb;
    GtidRange *ranges; /* sorted, and as few as can be */
    size_t count;
} GtidSet;

void gtid_format(const Gtid *gtid, bool is_mariadb, char text[GTID_TEXT_MAX]);

/* Adds what the text holds, in the server's notation. False if it is not that. */
bool gtid_set_parse(GtidSet *set, const char *text);
void gtid_set_format(const GtidSet *set, ByteBuffer *out);

/* As MySQL's dump command wants it. */
void gtid_set_encode(const GtidSet *set, ByteBuffer *out);

void gtid_set_add(GtidSet *set, const Gtid *gtid);
bool gtid_set_covers(const GtidSet *set, const GtidSet *part);

/* Whether a reader that has `read` has come to `goal`. For MariaDB it must be exactly there. */
bool gtid_set_reaches(const GtidSet *read, const GtidSet *goal);

/* Whether `gtid`, which comes next after `read`, is one that `delivered` already holds. */
bool gtid_is_repeat(const GtidSet *delivered, const GtidSet *read, const Gtid *gtid);

void gtid_set_copy(GtidSet *to, const GtidSet *from);
void gtid_set_free(GtidSet *set);
