/* Where a transaction was first committed, and whether the gtid.source lists follow that place. */
#pragma once

#include "core/options.h"
#include "gtids.h"

/* `{options, is_mariadb}` is ready for use. */
typedef struct Origins {
    const Options *options;
    bool is_mariadb;
    char last[GTID_TEXT_MAX]; /* the same origin mostly comes again */
    Match last_match;
} Origins;

Match origins_follow(Origins *origins, const Gtid *gtid, Error *error);

/* Whether `set` has all of `part` that is from followed origins. */
Match origins_covered(Origins *origins, const GtidSet *set, const GtidSet *part, Error *error);
