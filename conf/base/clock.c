#include "base/clock.h"

#include <time.h>

enum { DAY = 24 * 60 * 60 };

static uint64_t days_in_year(uint64_t year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 366 : 365;
}

static void add_part(struct text *text, uint64_t number, int digits, char after)
{
    text_add_number(text, number, digits);
    text_add_char(text, after);
}

void text_add_time_now(struct text *text)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t day = (uint64_t)now.tv_sec / DAY, second = (uint64_t)now.tv_sec % DAY;
    uint64_t year = 1970, month = 0;
    while (day >= days_in_year(year))
        day -= days_in_year(year++);
    const uint64_t lengths[] = {31, days_in_year(year) - 337, 31, 30, 31, 30, 31, 31, 30, 31, 30};
    while (month < 11 && day >= lengths[month])
        day -= lengths[month++];
    add_part(text, year, 4, '-');
    add_part(text, month + 1, 2, '-');
    add_part(text, day + 1, 2, 'T');
    add_part(text, second / 3600, 2, ':');
    add_part(text, second / 60 % 60, 2, ':');
    add_part(text, second % 60, 2, '.');
    add_part(text, (uint64_t)now.tv_nsec / 1000, 6, 'Z');
}

int64_t nanoseconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t milliseconds_now(void)
{
    return nanoseconds_on(CLOCK_MONOTONIC) / 1000000;
}
