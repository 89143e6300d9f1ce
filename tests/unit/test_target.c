/* Reading about a target, which here is the test's own process. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "notify/target.h"
#include "sandbox/kernel.h"
#include "support.h"
#include "util/process.h"

enum { ARGUMENTS = 700 };

static struct notification notification;

/* An array of pointers to "0", "1", ... that ends `gap` bytes before an unreadable page. */
static char *array_before_a_hole(size_t gap, bool terminated)
{
    size_t page = (size_t)getpagesize(), size = 2 * page;
    char *memory = sys_map(size + page), *array = memory + size - gap - ARGUMENTS * sizeof(char *);
    assert_int_equal(mprotect(memory + size, page, PROT_NONE), 0);
    for (size_t i = 0; i < ARGUMENTS; i++) {
        char *argument = terminated && i + 1 == ARGUMENTS ? NULL : format("%zu", i);
        memcpy(array + i * sizeof argument, &argument, sizeof argument);
    }
    return array;
}

static void argv_is_read_whole_however_it_is_aligned(UNUSED_STATE)
{
    char **argv;
    if (!kernel_detect(&(struct config){0}).memory_access) {
        print_message("process_vm_readv does not work here, as under qemu-user\n");
        skip();
    }
    notification.thread = getpid();
    for (size_t gap = 0; gap < sizeof(char *); gap++) {
        assert_int_equal(
            target_read_argv(&notification, (long)array_before_a_hole(gap, true), &argv), 0);
        for (size_t i = 0; i + 1 < ARGUMENTS; i++)
            assert_string_equal(argv[i], format("%zu", i));
        assert_null(argv[ARGUMENTS - 1]);
        assert_int_equal(
            -target_read_argv(&notification, (long)array_before_a_hole(gap, false), &argv), EFAULT);
        target_forget_argv(&notification);
    }
}

static void *look_up_own_kin(void *found)
{
    ((pid_t *)found)[0] = process_of_thread(gettid());
    ((pid_t *)found)[1] = process_parent(gettid());
    return NULL;
}

static void a_thread_has_its_process_and_parent(UNUSED_STATE)
{
    pid_t found[2];
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, look_up_own_kin, found), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(found[0], getpid());
    assert_int_equal(found[1], getppid());
    assert_int_equal(process_parent(INT_MAX), 0);
}

RUN_TESTS(TEST(argv_is_read_whole_however_it_is_aligned), TEST(a_thread_has_its_process_and_parent))
