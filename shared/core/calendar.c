#include "core/calendar.h"

#include "core/digits.h"

enum { DAYS_PER_400_YEARS = 146097, DAYS_FROM_MARCH_OF_YEAR_0_TO_1970 = 719468 };

static char *at_least_digits(char *out, uint64_t value, int width)
{
    return value < POWERS_OF_TEN[width] ? digits_padded(out, value, width)
                                        : digits_of_unsigned(out, value);
}

Date calendar_date(int64_t days)
{
    /* Years are counted from March, so that a leap day is the last of its year. */
    days += DAYS_FROM_MARCH_OF_YEAR_0_TO_1970;
    uint32_t day_of_era = (uint32_t)floor_remainder(days, DAYS_PER_400_YEARS);
    uint32_t century = (4 * day_of_era + 3) / DAYS_PER_400_YEARS;
    uint32_t quarter_days = (4 * day_of_era + 3) % DAYS_PER_400_YEARS | 3;
    uint32_t day_of_year = quarter_days % 1461 / 4;
    uint32_t months_from_march = (5 * day_of_year + 2) / 153;
    int64_t year = floor_divide(days, DAYS_PER_400_YEARS) * 400 + (int64_t)century * 100 +
                   quarter_days / 1461 + (months_from_march >= 10);

    return (Date){year, (months_from_march + 2) % 12 + 1, (5 * day_of_year + 2) % 153 / 5 + 1};
}

int64_t calendar_days(Date date)
{
    int64_t year = date.year - (date.month <= 2);
    int64_t leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
    return year * 365 + leap_days + (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1 -
           DAYS_FROM_MARCH_OF_YEAR_0_TO_1970;
}

char *calendar_date_text(char *out, int64_t days)
{
    Date date = calendar_date(days);
    if (date.year < 0 || date.year > 9999)
        *out++ = date.year < 0 ? '-' : '+';
    out = at_least_digits(out, (uint64_t)(date.year < 0 ? -date.year : date.year), 4);
    *out++ = '-';
    out = digits_padded(out, date.month, 2);
    *out++ = '-';
    return digits_padded(out, date.day, 2);
}

static char *fraction_text(char *out, uint64_t micros, int digits)
{
    if (digits == FRACTION_TRIMMED)
        for (digits = 6; digits > 0 && micros % POWERS_OF_TEN[7 - digits] == 0;)
            digits--;
    if (digits == 0)
        return out;
    *out++ = '.';
    digits_padded(out, micros, 6);
    return out + digits;
}

static char *sign_text(char *out, int64_t value, uint64_t *magnitude)
{
    *magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (value < 0)
        *out++ = '-';
    return out;
}

char *calendar_time_text(char *out, int64_t micros, int fraction_digits)
{
    uint64_t magnitude;
    out = sign_text(out, micros, &magnitude);
    uint64_t seconds = magnitude / MICROS_PER_SECOND;
    out = at_least_digits(out, seconds / 3600, 2);
    *out++ = ':';
    out = digits_padded(out, seconds / 60 % 60, 2);
    *out++ = ':';
    out = digits_padded(out, seconds % 60, 2);
    return fraction_text(out, magnitude % MICROS_PER_SECOND, fraction_digits);
}

char *calendar_instant_text(char *out, Instant instant, char separator, int fraction_digits)
{
    out = calendar_date_text(out, floor_divide(instant.seconds, SECONDS_PER_DAY));
    *out++ = separator;
    int64_t seconds = floor_remainder(instant.seconds, SECONDS_PER_DAY);
    return calendar_time_text(out, seconds * MICROS_PER_SECOND + instant.micros, fraction_digits);
}

char *calendar_period_text(char *out, Period period)
{
    int64_t minutes = period.micros / (60 * MICROS_PER_SECOND);
    *out++ = 'P';
    out = copy_text(digits_of_signed(out, period.months / 12), "Y");
    out = copy_text(digits_of_signed(out, period.months % 12), "M");
    out = copy_text(digits_of_signed(out, period.days), "DT");
    out = copy_text(digits_of_signed(out, minutes / 60), "H");
    out = copy_text(digits_of_signed(out, minutes % 60), "M");

    uint64_t micros;
    out = sign_text(out, period.micros % (60 * MICROS_PER_SECOND), &micros);
    out = digits_of_unsigned(out, micros / MICROS_PER_SECOND);
    return copy_text(fraction_text(out, micros % MICROS_PER_SECOND, FRACTION_TRIMMED), "S");
}

enum { FIRST_GREGORIAN_DAY = -141427, JULIAN_1970 = 13, DAYS_IN_FOUR_YEARS = 1461 };

Date calendar_java_date(int64_t days)
{
    if (days >= FIRST_GREGORIAN_DAY)
        return calendar_date(days);
    /* Any four Julian years are like 1970 to 1973. */
    Date date = calendar_date(floor_remainder(days - JULIAN_1970, DAYS_IN_FOUR_YEARS));
    date.year += 4 * floor_divide(days - JULIAN_1970, DAYS_IN_FOUR_YEARS);
    return date;
}

int64_t calendar_java_days(Date date)
{
    int64_t days = calendar_days(date);
    if (days >= FIRST_GREGORIAN_DAY)
        return days;
    int64_t cycles = floor_divide(date.year - 1970, 4);
    date.year -= 4 * cycles;
    return calendar_days(date) + JULIAN_1970 + cycles * DAYS_IN_FOUR_YEARS;
}
