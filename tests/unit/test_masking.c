/* Credentials of a known form are hidden in a command line, and nothing else is. */
#include "record/mask.h"
#include "support.h"

static const char *masked(const char *previous, const char *argument)
{
    struct text text = new_text(1024);
    text_add_masked(&text, argument, previous);
    return text.data;
}

static void known_forms_are_hidden(UNUSED_STATE)
{
    static const char *const cases[][3] = {
        {"--password", "a b;c", "***"},
        {NULL, "--password=a b;c", "--password=***"},
        {"-u", "me:pw", "me:***"},
        {"-H", "Authorization: Basic abc", "Authorization: Basic ***"},
        {"-H", "X-Api-Key: abc", "X-Api-Key: ***"},
        {"-d", "{\"password\": \"abc\", \"a\":\"b\"}", "{\"password\": \"***\", \"a\":\"b\"}"},
        {NULL, "https://me:p@w@a.test/b", "https://me:***@a.test/b"},
        {NULL, "https://a.test/?access_token=abc&b=1", "https://a.test/?access_token=***&b=1"},
        {NULL, "AWS_SECRET_ACCESS_KEY=abc", "AWS_SECRET_ACCESS_KEY=***"},
        {"-c", "TOKEN='abc' make; tool --token abc -v", "TOKEN='***' make; tool --token *** -v"},
        {NULL, "key=ghp_0000000000000000", "key=***"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_string_equal(masked(cases[i][0], cases[i][1]), cases[i][2]);
}

static void ordinary_arguments_are_kept(UNUSED_STATE)
{
    static const char *const arguments[] = {"",
                                            " ",
                                            "src/token.c",
                                            "git@a.test:b/c.git",
                                            "https://a.test:8443/b",
                                            "--max-tokens=5",
                                            "npm_config_cache=/a",
                                            "/a/hf_hub_download_file.py",
                                            "task-0000000000000000",
                                            "sk-1",
                                            "--password"};
    for (size_t i = 0; i < COUNT(arguments); i++)
        assert_string_equal(masked("tool", arguments[i]), arguments[i]);
    assert_string_equal(masked("--password", "--verbose"), "--verbose");
    assert_string_equal(masked("--token=abc", "file"), "file");
}

RUN_TESTS(TEST(known_forms_are_hidden), TEST(ordinary_arguments_are_kept))
