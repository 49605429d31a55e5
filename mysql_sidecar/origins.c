#include "origins.h"

#include "runtime/system.h"

Match origins_follow(Origins *origins, const Gtid *gtid, Error *error)
{
    const Options *options = origins->options;
    if (options->gtid_include.count + options->gtid_exclude.count == 0)
        return MATCH_YES;
    char origin[GTID_TEXT_MAX];
    gtid_format(gtid, origins->is_mariadb, origin);
    *(origins->is_mariadb ? strrchr(origin, '-') : strchr(origin, ':')) = '\0';
    if (strcmp(origin, origins->last) != 0 || origins->last_match == MATCH_FAILED) {
        memcpy(origins->last, origin, sizeof origin);
        origins->last_match =
            patterns_admit(&options->gtid_include, &options->gtid_exclude, origin, HEAP, error);
    }
    return origins->last_match;
}

Match origins_covered(Origins *origins, const GtidSet *set, const GtidSet *part, Error *error)
{
    for (GtidRange *range = part->ranges; range < part->ranges + part->count; range++) {
        Match followed = origins_follow(origins, &range->first, error);
        if (followed == MATCH_FAILED)
            return MATCH_FAILED;
        if (followed == MATCH_YES && !gtid_set_covers(set, &(GtidSet){part->is_mariadb, range, 1}))
            return MATCH_NO;
    }
    return MATCH_YES;
}
