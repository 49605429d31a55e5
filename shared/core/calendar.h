/* Dates and times in the proleptic Gregorian calendar, printed as java.time prints them. The
 * functions that print write at `out`, add no NUL and return the new end. */
#pragma once

#include <stdint.h>

#define MICROS_PER_SECOND INT64_C(1000000)
#define SECONDS_PER_DAY INT64_C(86400)
#define MILLIS_PER_DAY (SECONDS_PER_DAY * 1000)
#define MICROS_PER_DAY (SECONDS_PER_DAY * MICROS_PER_SECOND)

enum { CALENDAR_TEXT_MAX = 96, FRACTION_TRIMMED = -1 };

/* Since 1970. Two parts, because PostgreSQL's last years do not fit in 64 bits of microseconds. */
typedef struct Instant {
    int64_t seconds;
    int32_t micros; /* 0 to 999999 */
} Instant;

/* The parts are separate because months and days have no fixed length. */
typedef struct Period {
    int32_t months;
    int32_t days;
    int64_t micros;
} Period;

static inline int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int64_t floor_remainder(int64_t value, int64_t divisor)
{
    int64_t remainder = value % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

static inline Instant instant_from_micros(int64_t micros)
{
    return (Instant){floor_divide(micros, MICROS_PER_SECOND),
                     (int32_t)floor_remainder(micros, MICROS_PER_SECOND)};
}

typedef struct Date {
    int64_t year;
    uint32_t month; /* from 1, like `day` */
    uint32_t day;
} Date;

/* Any part of it may be zero. */
typedef struct WallClock {
    Date date;
    int64_t micros; /* of the day; of a TIME, with its sign */
} WallClock;

/* To and from days since 1970. A day past the end of its month runs on into the next. */
Date calendar_date(int64_t days);
int64_t calendar_days(Date date);

/* The same for java.util.Date, which follows the Julian calendar up to 4 October 1582. */
Date calendar_java_date(int64_t days);
int64_t calendar_java_days(Date date);

/* 2020-01-06. Year 0 is 1 BC, and a year above 9999 has a plus sign. */
char *calendar_date_text(char *out, int64_t days);

/* 06:18:21.25, with `fraction_digits` digits or FRACTION_TRIMMED. Hours may pass 23 or be negative.
 */
char *calendar_time_text(char *out, int64_t micros, int fraction_digits);

/* The date, `separator` and the time. */
char *calendar_instant_text(char *out, Instant instant, char separator, int fraction_digits);

/* P1Y2M3DT4H5M6.78S: all six parts, each with its own sign. */
char *calendar_period_text(char *out, Period period);
