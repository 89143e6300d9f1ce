/* The resolver and the pinned open. tests/scenarios/test_differential.py tries them at random. */
#include <errno.h>

#include "path/pin.h"
#include "path/resolve.h"
#include "support.h"

static struct resolved_path resolved;

static int resolve_at(int dir, const char *name, unsigned flags)
{
    static struct resolve_space space;
    return resolve(&resolved, &(struct caller){0}, dir, name, flags, &space);
}

static void make_tree(void)
{
    make_file("a/b/file", "");
    make_link("deep", "a/b");
    make_link("absolute", in_root("ws/a/b/file"));
    make_link("dangling", "../home/new");
    make_link("loop", "loop");
}

static void names_lead_where_the_kernel_would_go(UNUSED_STATE)
{
    static const char *const cases[][2] = {{".", "ws"},
                                           {"a//./b/", "ws/a/b"},
                                           {"deep/..", "ws/a"},
                                           {"deep/new", "ws/a/b/new"},
                                           {"absolute", "ws/a/b/file"},
                                           {"dangling", "home/new"},
                                           {"/proc/self/cwd/a", "ws/a"}};
    make_tree();
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(resolve_at(AT_FDCWD, cases[i][0], RESOLVE_FOLLOW), 0);
        assert_string_equal(resolved.path, in_root(cases[i][1]));
    }
    assert_int_equal(resolve_at(AT_FDCWD, "/../..", 0), 0);
    assert_string_equal(resolved.path, "/");
    assert_int_equal(resolve_at(AT_FDCWD, "absolute", 0), 0);
    assert_true(S_ISLNK(resolved.status.st_mode));
}

static void errors_are_the_kernels(UNUSED_STATE)
{
    const char *names[] = {"loop",        "missing/a",      "missing/..",          "absolute/",
                           "absolute/..", repeat("n", 256), repeat("./", PATH_MAX)};
    make_tree();
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_int_equal(access(names[i], F_OK), -1);
        int wanted = errno;
        assert_int_equal(-resolve_at(AT_FDCWD, names[i], RESOLVE_FOLLOW), wanted);
    }
    assert_int_equal(-resolve_at(999, "a", 0), EBADF);
}

static void forty_links_are_followed(UNUSED_STATE)
{
    for (int i = 0; i <= 40; i++)
        make_link(format("%d", i), format("%d", i + 1));
    assert_int_equal(resolve_at(AT_FDCWD, "1", RESOLVE_FOLLOW), 0);
    assert_int_equal(-resolve_at(AT_FDCWD, "0", RESOLVE_FOLLOW), ELOOP);
}

static void a_removed_file_keeps_its_name(UNUSED_STATE)
{
    make_file("a (deleted)", "");
    int fd = sys_open(AT_FDCWD, "a (deleted)", O_RDONLY, 0);
    for (int round = 0; round < 2; round++) {
        assert_int_equal(resolve_at(fd, "", 0), 0);
        assert_string_equal(resolved.path, in_root("ws/a (deleted)"));
        unlink("a (deleted)");
    }
    sys_close(fd);
}

static void a_link_swapped_in_is_not_followed(UNUSED_STATE)
{
    make_file("a/file", "");
    make_file("../home/file", "");
    assert_int_equal(resolve_at(AT_FDCWD, "a/file", RESOLVE_FOLLOW), 0);
    assert_int_equal(close(resolved_open(&resolved, O_RDONLY, 0)), 0);
    assert_int_equal(unlink("a/file") || rmdir("a") || symlink("../home", "a"), 0);
    assert_int_equal(-resolved_open(&resolved, O_RDONLY, 0), ELOOP);
}

RUN_TESTS(TEST(names_lead_where_the_kernel_would_go), TEST(errors_are_the_kernels),
          TEST(forty_links_are_followed), TEST(a_removed_file_keeps_its_name),
          TEST(a_link_swapped_in_is_not_followed))
