/* The input is a pattern, a newline and a path. The matcher must agree with the naive one. */
#include "path/glob.h"

#include "../unit/support/naive.h"
#include "fuzz.h"

/* The naive matcher knows only ASCII, and takes time exponential in the number of stars. */
static bool suits_naive_matcher(const uint8_t *data, size_t size)
{
    size_t stars = 0;
    for (size_t i = 0; i < size; i++) {
        if (data[i] >= 0x80)
            return false;
        stars += data[i] == '*';
    }
    return stars <= 6 && size <= GLOB_MAX_COMPONENTS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *newline = memchr(data, '\n', size);
    if (!newline)
        return 0;
    size_t length = (size_t)(newline - data);
    char *pattern = terminated_copy(data, length);
    char *path = terminated_copy(newline + 1, size - length - 1);
    glob_match_string(pattern, path);
    if (pattern[0] == '/' && path[0] == '/') {
        bool covered = glob_follow(pattern, path).covered;
        REQUIRE(!suits_naive_matcher(data, size) || covered == naive_covers(pattern, path));
    }
    free(pattern);
    free(path);
    return 0;
}
