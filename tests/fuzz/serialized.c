/* A guarded program can put anything in the variable. What thaws must be safe to consult. */
#include "load/serialize.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct serialized serialized;
    struct launch launch, again;
    char *entry, *value = terminated_copy(data, size);
    REQUIRE(asprintf(&entry, SERIALIZED_PREFIX "0=%s", value) > 0);
    REQUIRE(serialized_find(&serialized, (char *[]){entry, NULL}, &arena));
    if (deserialize(&launch, &serialized, &arena)) {
        REQUIRE(serialize(&serialized, &launch, &arena) &&
                deserialize(&again, &serialized, &arena));
        REQUIRE(question(&launch.policy) == question(&again.policy));
    }
    arena_free(&arena);
    free(entry);
    free(value);
    return 0;
}
