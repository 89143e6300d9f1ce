#include "policy/limits.h"

#include <strings.h>

#include "base/text.h"

#define LARGEST_AMOUNT (UINT64_C(1) << 50)

const char *const limit_names[LIMIT_COUNT] = {"time", "processes", "memory", "undo"};

struct unit {
    const char *name;
    uint64_t size;
};

/* clang-format off */
#define BYTES(letter, shift) {letter, 1ULL << (shift)}, {letter "B", 1ULL << (shift)}, {letter "iB", 1ULL << (shift)}
static const struct unit sizes[] = {{"", 1}, {"B", 1}, BYTES("K", 10), BYTES("M", 20), BYTES("G", 30), BYTES("T", 40), {0}};
static const struct unit times[] = {{"", 1000}, {"ms", 1}, {"s", 1000}, {"m", 60000}, {"min", 60000},
                                    {"h", 3600000}, {"d", 86400000}, {0}};
static const struct unit counts[] = {{"", 1}, {0}};

static const struct {
    const struct unit *units;
    uint64_t least, most;
    const char *expected;
} kinds[LIMIT_COUNT] = {
    {times, 1, LARGEST_AMOUNT, "a time above 0, such as 90s, 45m, 1.5h or 2d"},
    {counts, 1, 1 << 22, "a whole number from 1 to 4194304"},
    {sizes, 1 << 24, LARGEST_AMOUNT, "a size of 16M or more, such as 512M or 4G"},
    {sizes, 0, LARGEST_AMOUNT, "a size such as 512M or 4G, or 0 for no undo"},
};
/* clang-format on */

/* Not strtod, whose decimal point depends on the guarded program's locale. Negative if none. */
static double take_decimal(const char **cursor)
{
    double number = (double)take_number(cursor), place = 1;
    if (number >= 0 && **cursor == '.')
        while (*++*cursor >= '0' && **cursor <= '9')
            number += (**cursor - '0') * (place /= 10);
    return number;
}

const char *limit_lower(struct amount *amount, enum limit limit, const char *text)
{
    const char *rest = text;
    double number = take_decimal(&rest);
    const struct unit *unit = kinds[limit].units;
    rest += strspn(rest, " ");
    while (unit->name && strcasecmp(unit->name, rest) != 0)
        unit++;
    number *= (double)unit->size;
    if (!unit->name || number < (double)kinds[limit].least || number > (double)kinds[limit].most ||
        (unit->size == 1 && strchr(text, '.')))
        return kinds[limit].expected;
    uint64_t value = (uint64_t)number;
    if (!amount->text || value < amount->value)
        *amount = (struct amount){text, value};
    return NULL;
}
