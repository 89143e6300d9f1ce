#include "naive.h"

#include <string.h>

static bool at_end(const char *text)
{
    return !*text || *text == '/';
}

static bool name_matches(const char *pattern, const char *name)
{
    if (at_end(pattern))
        return at_end(name);
    if (*pattern == '*')
        return name_matches(pattern + 1, name) ||
               (!at_end(name) && name_matches(pattern, name + 1));
    if (at_end(name))
        return false;
    if (*pattern == '\\' && !at_end(pattern + 1))
        return pattern[1] == *name && name_matches(pattern + 2, name + 1);
    return (*pattern == '?' || *pattern == *name) && name_matches(pattern + 1, name + 1);
}

static const char *after_component(const char *path)
{
    return strchrnul(path + 1, '/');
}

bool naive_covers(const char *pattern, const char *path)
{
    if (!*pattern)
        return true;
    if (strncmp(pattern, "/**", 3) == 0 && at_end(pattern + 3))
        return naive_covers(pattern + 3, path) ||
               (*path && naive_covers(pattern, after_component(path)));
    return *path && name_matches(pattern + 1, path + 1) &&
           naive_covers(after_component(pattern), after_component(path));
}
