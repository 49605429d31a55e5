#include "gtids.h"

#include "core/avro_binary.h"
#include "core/digits.h"
#include "core/names.h"
#include "runtime/system.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

void gtid_format(const Gtid *gtid, bool is_mariadb, char text[GTID_TEXT_MAX])
{
    char *end = text;
    if (is_mariadb) {
        end = copy_text(digits_of_unsigned(end, gtid->domain), "-");
        end = copy_text(digits_of_unsigned(end, gtid->server), "-");
    } else {
        end = copy_text(digits_uuid(end, gtid->uuid), ":");
        end = copy_text(copy_text(end, gtid->tag), *gtid->tag ? ":" : "");
    }
    *digits_of_unsigned(end, gtid->number) = '\0';
}

/* By what counts on its own: a UUID with a tag, or a domain. */
static int compare_streams(const Gtid *a, const Gtid *b)
{
    int order = memcmp(a->uuid, b->uuid, sizeof a->uuid);
    if (order == 0)
        order = strcmp(a->tag, b->tag);
    return order != 0 ? order : (a->domain > b->domain) - (a->domain < b->domain);
}

/* The first range that does not end before `number` of the stream. */
static size_t locate(const GtidSet *set, const Gtid *stream, uint64_t number)
{
    size_t low = 0;
    for (size_t high = set->count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = compare_streams(&set->ranges[middle].first, stream);
        if (order < 0 || (order == 0 && set->ranges[middle].last < number))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static GtidRange *range_at(const GtidSet *set, size_t index, const Gtid *stream)
{
    return index < set->count && compare_streams(&set->ranges[index].first, stream) == 0
               ? &set->ranges[index]
               : NULL;
}

/* The new range takes the place of all that it touches, which in MariaDB is its whole domain. */
static void add_range(GtidSet *set, GtidRange added)
{
    size_t start = locate(set, &added.first, set->is_mariadb ? 0 : added.first.number - 1);
    size_t end = start;
    for (const GtidRange *range; (range = range_at(set, end, &added.first)); end++) {
        if (set->is_mariadb)
            continue;
        if (range->first.number - 1 > added.last)
            break;
        if (range->first.number < added.first.number)
            added.first.number = range->first.number;
        if (range->last > added.last)
            added.last = range->last;
    }
    if (end == start)
        set->ranges = HEAP.resize(NULL, set->ranges, (set->count + 1) * sizeof added);
    memmove(set->ranges + start + 1, set->ranges + end, (set->count - end) * sizeof added);
    set->ranges[start] = added;
    set->count += 1 - (end - start);
}

void gtid_set_add(GtidSet *set, const Gtid *gtid)
{
    add_range(set, (GtidRange){*gtid, gtid->number});
}

static bool covers_range(const GtidSet *set, const Gtid *first, uint64_t last)
{
    const GtidRange *range = range_at(set, locate(set, first, last), first);
    return range && (set->is_mariadb || range->first.number <= first->number);
}

bool gtid_set_covers(const GtidSet *set, const GtidSet *part)
{
    for (size_t i = 0; i < part->count; i++)
        if (!covers_range(set, &part->ranges[i].first, part->ranges[i].last))
            return false;
    return true;
}

bool gtid_is_repeat(const GtidSet *delivered, const GtidSet *read, const Gtid *gtid)
{
    if (!delivered->is_mariadb)
        return covers_range(delivered, gtid, gtid->number);
    /* MariaDB's numbers need not rise, so a domain repeats until its very last id comes by. */
    const GtidRange *goal = range_at(delivered, locate(delivered, gtid, 0), gtid);
    const GtidRange *reached = range_at(read, locate(read, gtid, 0), gtid);
    return goal &&
           !(reached && reached->last == goal->last && reached->first.server == goal->first.server);
}

bool gtid_set_reaches(const GtidSet *read, const GtidSet *goal)
{
    for (size_t i = 0; goal->is_mariadb && i < goal->count; i++)
        if (gtid_is_repeat(goal, read, &goal->ranges[i].first))
            return false;
    return gtid_set_covers(read, goal);
}

static bool take_number(const char **text, uint64_t *number)
{
    char *end;
    bool found = isdigit((unsigned char)**text);
    *number = strtoull(*text, &end, 10);
    *text = end;
    return found;
}

static bool take_character(const char **text, char expected)
{
    bool found = **text == expected;
    *text += found;
    return found;
}

static bool parse_mariadb(GtidSet *set, const char **text)
{
    uint64_t domain;
    uint64_t server;
    uint64_t number;
    if (!take_number(text, &domain) || !take_character(text, '-') || !take_number(text, &server) ||
        !take_character(text, '-') || !take_number(text, &number))
        return false;
    gtid_set_add(set,
                 &(Gtid){.domain = (uint32_t)domain, .server = (uint32_t)server, .number = number});
    return true;
}

/* uuid:1-5:7:tag:1-3 */
static bool parse_mysql(GtidSet *set, const char **text)
{
    GtidRange range = {0};
    for (size_t i = 0; i < sizeof range.first.uuid; i++, *text += 2) {
        take_character(text, '-');
        if (!isxdigit((unsigned char)(*text)[0]) || !isxdigit((unsigned char)(*text)[1]))
            return false;
        range.first.uuid[i] =
            (unsigned char)strtoul((char[]){(*text)[0], (*text)[1], '\0'}, NULL, 16);
    }
    while (take_character(text, ':')) {
        size_t length = strspn(*text, AVRO_NAME_CHARACTERS);
        if (length == 0 || length > GTID_TAG_MAX)
            return false;
        if (!isdigit((unsigned char)**text)) {
            memset(range.first.tag, 0, sizeof range.first.tag);
            memcpy(range.first.tag, *text, length);
            *text += length;
            continue;
        }
        take_number(text, &range.first.number);
        range.last = range.first.number;
        if ((take_character(text, '-') && !take_number(text, &range.last)) ||
            range.first.number == 0 || range.last < range.first.number)
            return false;
        add_range(set, range);
    }
    return true;
}

bool gtid_set_parse(GtidSet *set, const char *text)
{
    while (*(text += strspn(text, ", \n")))
        if (!(set->is_mariadb ? parse_mariadb : parse_mysql)(set, &text))
            return false;
    return true;
}

void gtid_set_format(const GtidSet *set, ByteBuffer *out)
{
    for (size_t i = 0; i < set->count; i++) {
        const GtidRange *range = &set->ranges[i];
        char text[GTID_TEXT_MAX];
        gtid_format(&range->first, set->is_mariadb, text);
        if (i > 0 && compare_streams(&range[-1].first, &range->first) == 0)
            buffer_format(out, ":%" PRIu64, range->first.number);
        else
            buffer_format(out, "%s%s", i ? "," : "", text);
        if (range->last > range->first.number)
            buffer_format(out, "-%" PRIu64, range->last);
    }
}

void gtid_set_encode(const GtidSet *set, ByteBuffer *out)
{
    uint64_t stream_count = 0;
    bool tagged = false;
    for (size_t i = 0; i < set->count; i++) {
        stream_count +=
            i == 0 || compare_streams(&set->ranges[i - 1].first, &set->ranges[i].first) != 0;
        tagged = tagged || *set->ranges[i].first.tag;
    }
    /* The form with tags has a 1 on each side of the count. Servers before 8.3 know only the other.
     */
    buffer_put_little_endian(out, tagged ? UINT64_C(1) << 56 | stream_count << 8 | 1 : stream_count,
                             8);
    for (size_t start = 0, end = 0; start < set->count; start = end) {
        const Gtid *stream = &set->ranges[start].first;
        while (range_at(set, end, stream))
            end++;
        buffer_put(out, (Bytes){(const char *)stream->uuid, sizeof stream->uuid});
        if (tagged) {
            buffer_put_byte(out, (char)(strlen(stream->tag) * 2));
            buffer_put_text(out, stream->tag);
        }
        buffer_put_little_endian(out, end - start, 8);
        for (size_t i = start; i < end; i++) {
            buffer_put_little_endian(out, set->ranges[i].first.number, 8);
            buffer_put_little_endian(out, set->ranges[i].last + 1, 8);
        }
    }
}

void gtid_set_copy(GtidSet *to, const GtidSet *from)
{
    if (to->count < from->count)
        to->ranges = HEAP.resize(NULL, to->ranges, from->count * sizeof *to->ranges);
    if (from->count > 0)
        memcpy(to->ranges, from->ranges, from->count * sizeof *to->ranges);
    to->count = from->count;
    to->is_mariadb = from->is_mariadb;
}

void gtid_set_free(GtidSet *set)
{
    free(set->ranges);
    *set = (GtidSet){.is_mariadb = set->is_mariadb};
}
