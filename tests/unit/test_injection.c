/* A child gets the library and the policy, whatever its parent did to the environment. */
#include "load/inject.h"
#include "support.h"

#define PART SERIALIZED_PREFIX "0=policy"
#define LIBRARY "/lib/libagentguard.so"
#define ENVIRONMENT(...) ((char *[]){__VA_ARGS__, NULL})

static const struct serialized serialized = {{PART}, 1};
static const struct injection usual = {
    .serialized = &serialized, .library = LIBRARY, .preload = true};

/* The space is exact, and on the heap, so that the sanitizer sees an overrun. */
static const char *injected(const struct injection *injection, char *const *environment)
{
    void *space = malloc(injection_size(injection, environment));
    char **result = injection_apply(injection, environment, space);
    const char *joined = "";
    for (char **entry = result; *entry; entry++)
        joined = format("%s%s\n", joined, *entry);
    bool present = injection_is_present(&usual, result);
    free(space);
    assert_int_equal(present, injection->preload);
    return joined;
}

static void an_empty_environment_is_filled(UNUSED_STATE)
{
    assert_string_equal(injected(&usual, NULL), "LD_PRELOAD=" LIBRARY "\n" PART "\n");
}

static void other_preloads_survive_and_the_shim_comes_once(UNUSED_STATE)
{
    assert_string_equal(injected(&usual, ENVIRONMENT("LD_PRELOAD=x.so", "A=1",
                                                     "LD_PRELOAD=libagentguard.so a.so::b.so")),
                        "A=1\nLD_PRELOAD=a.so:b.so:" LIBRARY "\n" PART "\n");
}

static void a_forged_policy_is_replaced(UNUSED_STATE)
{
    assert_string_equal(
        injected(&usual, ENVIRONMENT(SERIALIZED_PREFIX "0=forged", SERIALIZED_PREFIX "1=more")),
        "LD_PRELOAD=" LIBRARY "\n" PART "\n");
}

static void tampering_is_noticed(UNUSED_STATE)
{
    char *preload = "LD_PRELOAD=" LIBRARY, *part = PART;
    char *changes[] = {"LD_PRELOAD=", "LD_PRELOAD=" LIBRARY ".1", "LD_PRELOAD=" LIBRARY ":a.so",
                       SERIALIZED_PREFIX "0=forged", SERIALIZED_PREFIX "1=more"};
    assert_true(injection_is_present(&usual, ENVIRONMENT(preload, part)));
    assert_false(injection_is_present(&usual, ENVIRONMENT(preload)));
    assert_false(injection_is_present(&usual, ENVIRONMENT(part)));
    for (size_t i = 0; i < COUNT(changes); i++)
        assert_false(injection_is_present(&usual, ENVIRONMENT(preload, part, changes[i])));
}

static void the_library_can_be_left_out(UNUSED_STATE)
{
    struct injection without = {.serialized = &serialized, .library = LIBRARY};
    assert_string_equal(injected(&without, ENVIRONMENT("LD_PRELOAD=" LIBRARY)), PART "\n");
    assert_string_equal(injected(&without, ENVIRONMENT("LD_PRELOAD=a.so:" LIBRARY)),
                        "LD_PRELOAD=a.so\n" PART "\n");
}

static void an_extra_variable_replaces_its_namesake(UNUSED_STATE)
{
    struct injection injection = usual;
    injection.extra = "TMPDIR=/new";
    assert_true(starts_with(injected(&injection, ENVIRONMENT("TMPDIR=/old", "TMPDIR2=/kept")),
                            "TMPDIR2=/kept\nTMPDIR=/new\n"));
}

RUN_TESTS(TEST(an_empty_environment_is_filled),
          TEST(other_preloads_survive_and_the_shim_comes_once), TEST(a_forged_policy_is_replaced),
          TEST(tampering_is_noticed), TEST(the_library_can_be_left_out),
          TEST(an_extra_variable_replaces_its_namesake))
