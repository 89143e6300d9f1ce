/* A guarded program can put anything in the variable. What thaws must be safe to consult. */
#include "load/frozen.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct frozen frozen;
    struct launch launch, again;
    char *entry, *value = terminated_copy(data, size);
    REQUIRE(asprintf(&entry, FROZEN_PREFIX "0=%s", value) > 0);
    REQUIRE(frozen_find(&frozen, (char *[]){entry, NULL}, &arena));
    if (thaw(&launch, &frozen, &arena)) {
        REQUIRE(freeze(&frozen, &launch, &arena) && thaw(&again, &frozen, &arena));
        REQUIRE(question(&launch.policy) == question(&again.policy));
    }
    arena_free(&arena);
    free(entry);
    free(value);
    return 0;
}
