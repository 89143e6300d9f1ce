/* A broken policy names its file, line and cause. So does one that is past a limit. */
#include "support.h"

static void each_mistake_is_explained(UNUSED_STATE)
{
    static const char *const cases[][2] = {
        {"\n[alow]", "unknown section 'alow'; did you mean 'allow'?"},
        {"\n[allow", "a section header is [NAME]"},
        {"\n[allow] read = a", "a section header is [NAME]"},
        {"\nread = a", "read comes before any section; put [allow] above it"},
        {"[allow]\nwirte = a", "did you mean 'write'?"},
        {"[allow]\nnetwork = a", "expected one of: read, write"},
        {"[allow]\ninclude = base", "include belongs in [policy]"},
        {"[policy]\nread = a", "read belongs in [allow]"},
        {"[policy]\nversion = 2", "reads policy version 1, not '2'"},
        {"[policy]\nunlisted = allow", "expected one of: deny, ask"},
        {"[policy]\ninclude = bsae", "did you mean 'base'?"},
        {"[policy]\ninclude = base, secrets", "one profile or file a line"},
        {"[policy]\ninclude = /no/such.ini", "cannot read /no/such.ini: No such file"},
        {"[allow]\n/usr", "expected KEY = VALUE"},
        {"[deny]\nread == a", "with one ="},
        {"[deny]\nread = \"a", "the closing quote is missing"},
        {"[deny]\nread = \"a\", \"b\"", "one value a line"},
        {"[deny]\nread = \u201ca\u201d", "curly quotes"},
        {"[deny]\nread =", "read has no value"},
        {"[allow]\nread = !", "read has no value"},
        {"[allow]\nread = */../a", ".. cannot follow a wildcard"},
        {"[allow]\nread = ${WORKSPCE}", "did you mean 'WORKSPACE'?"},
        {"[allow]\nread = ${HOME", "a variable is ${NAME}"},
        {"[allow]\nread = ~root/a", "~NAME is not supported"},
        {"[allow]\nconnect = https://a.test", "rather than a URL"},
        {"[allow]\nconnect = /run/a.sock", "unix:PATH"},
        {"[allow]\ncommand = git", "command belongs in [ask] or [deny]"},
        {"[ask]\nenv = A", "env belongs in [allow] or [deny]"},
        {"[allow]\nenv = A=1", "without a value"},
        {"[allow]\nenv = $HOME", "without a $"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *diagnostics = diagnostics_about(cases[i][0]);
        assert_contains(diagnostics, "/p.ini:2: ");
        assert_contains(diagnostics, cases[i][1]);
        assert_null(strstr(diagnostics, "warning"));
    }
}

static void utf16_is_named(UNUSED_STATE)
{
    static const char text[] = "\xff\xfe[\0a\0]\0";
    int fd = sys_open(AT_FDCWD, "p.ini", O_WRONLY | O_CREAT, 0600);
    assert_int_equal(sys_write_all(fd, text, sizeof text) || close(fd), 0);
    assert_contains(diagnostics_with((struct load_options){.file = "p.ini"}), "as UTF-8");
}

static void unusable_places_are_named(UNUSED_STATE)
{
    make_file("file", "");
    assert_contains(diagnostics_with((struct load_options){.file = "."}), "Is a directory");
    assert_contains(diagnostics_with((struct load_options){.text = "", .workspace = "file"}),
                    "file: cannot be the workspace");
}

static void sizes_are_limited(UNUSED_STATE)
{
    assert_string_equal(diagnostics_about(repeat(";", MAX_LINE_BYTES)), "");
    assert_contains(diagnostics_about(repeat(";", MAX_LINE_BYTES + 1)), "longer than 8192 bytes");
    assert_contains(diagnostics_about(format("[deny]\nread=%s", repeat("/a", 2100))), "PATH_MAX");
    assert_contains(diagnostics_about(format("[deny]\nread=%s", repeat("/*", 63))), "than 62");
    assert_contains(diagnostics_with((struct load_options){.file = "/dev/zero"}), "is larger than");
    setenv("LONG", repeat("/abc", 1000), 1);
    assert_contains(diagnostics_about("[deny]\nread=$LONG$LONG$LONG"), "expands to more than");
    assert_contains(diagnostics_about(format("[deny]\n%s", repeat("read=$LONG\n", 200))),
                    "the rules expand to more than");
}

static void counts_are_limited(UNUSED_STATE)
{
    assert_string_equal(diagnostics_about(format("[allow]\n%s", repeat("env=A\n", MAX_RULES))), "");
    assert_string_equal(diagnostics_about(format("[allow]\n%s", repeat("env=A\n", MAX_RULES + 9))),
                        "/p.ini:16386: more than 16384 rules\n");
    assert_string_equal(diagnostics_about(format("[policy]\n%s", repeat("include=tmp\n", 2000))),
                        "/p.ini:1026: more than 1024 includes\n");
    assert_contains(
        diagnostics_about(format("[deny]\nread=%sa%s", repeat("${A:-", 9), repeat("}", 9))),
        "nested at most 8 deep");
    assert_true(ends_with(diagnostics_about(repeat("nonsense\n", 5000)),
                          "/p.ini:20: too many errors; the rest was not examined\n"));
}

RUN_TESTS(TEST(each_mistake_is_explained), TEST(utf16_is_named), TEST(unusable_places_are_named),
          TEST(sizes_are_limited), TEST(counts_are_limited))
