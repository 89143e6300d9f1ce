/* Opens, streams, temporary files and libraries. */
#include <dlfcn.h>
#include <linux/openat2.h>
#include <mntent.h>
#include <nl_types.h>
#include <pty.h>

#include "exercise.h"

int openat2_type(int dir, const char *path, const struct open_how *how, size_t size);

#define CREATE (O_WRONLY | O_CREAT)

BRIEF(reads, "open open64 __open __open64 __open_2 __open64_2",
      show_descriptor(AS(open)(at("file"), O_RDONLY)));
BRIEF(changes, "open/create open64/create", AS(open)(at("new"), CREATE, 0640));
BRIEF(changes, "open/read-create", AS(open)(at("new"), O_RDONLY | O_CREAT, 0640));
BRIEF(changes, "open/truncate __open_2/truncate", AS(open)(at("file"), O_RDONLY | O_TRUNC));
BRIEF(reads, "openat openat64 __openat_2 __openat64_2",
      show_descriptor(AS(openat)(here, "file", O_RDONLY)));
BRIEF(changes, "openat/create", AS(openat)(here, "dir/../new", CREATE, 0640));
BRIEF(reads, "openat2",
      show_descriptor(AS(openat2_type)(here, "file", &(struct open_how){0},
                                       sizeof(struct open_how))));
BRIEF(changes, "creat creat64", AS(creat)(at("new"), 0640));

EXERCISE(reads, "open/reopen")
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", open(at("file"), O_PATH));
    return show_descriptor(AS(open)(link, O_RDONLY));
}

EXERCISE(reads_as_root, "open_by_handle_at")
{
    _Alignas(struct file_handle) char space[sizeof(struct file_handle) + MAX_HANDLE_SZ];
    struct file_handle *handle = (struct file_handle *)space;
    int mount;
    handle->handle_bytes = MAX_HANDLE_SZ;
    if (name_to_handle_at(here, "file", handle, &mount, 0) < 0)
        return -1;
    return show_descriptor(AS(open_by_handle_at)(AT_FDCWD, handle, O_RDONLY));
}

static long descriptor_of(FILE *stream)
{
    return stream ? fileno(stream) : -1;
}

BRIEF(reads, "fopen fopen64 _IO_fopen setmntent __setmntent",
      show_stream(AS(fopen)(at("file"), "r")));
BRIEF(reads, "fopen/charset", show_stream(AS(fopen)(at("file"), "r,ccs=UTF-8")));
BRIEF(changes, "fopen/write setmntent/write", descriptor_of(AS(fopen)(at("file"), "w")));
BRIEF(reads, "freopen freopen64", show_stream(AS(freopen)(at("file"), "r", stdin)));
BRIEF(changes, "freopen/write", descriptor_of(AS(freopen)(at("new"), "wx", stdin)));

EXERCISE(changes, "freopen/same-file")
{
    FILE *stream = fopen(at("file"), "r");
    return stream ? descriptor_of(AS(freopen)(NULL, "w", stream)) : -1;
}

BRIEF(changes, "mkstemp mkstemp64", AS(mkstemp)(at("random-XXXXXX")));
BRIEF(changes, "mkostemp mkostemp64", AS(mkostemp)(at("random-XXXXXX"), O_CLOEXEC));
BRIEF(changes, "mkstemps mkstemps64", AS(mkstemps)(at("random-XXXXXX.c"), 2));
BRIEF(changes, "mkostemps mkostemps64", AS(mkostemps)(at("random-XXXXXX.c"), 2, O_CLOEXEC));
BRIEF(changes, "mkdtemp", AS(mkdtemp)(at("random-XXXXXX")) ? 0 : -1);

/* These have no name to look at afterwards, so the kernel is asked what the descriptor is. */
static long show_kind(long fd)
{
    struct stat status;
    if (fd >= 0 && fstat((int)fd, &status) == 0)
        printf("obtained mode %o\n", status.st_mode);
    return fd;
}

BRIEF(obtains, "tmpfile tmpfile64", show_kind(descriptor_of(AS(tmpfile)())));
BRIEF(obtains, "open/unnamed", show_kind(AS(open)(at("dir"), O_RDWR | O_TMPFILE, 0600)));
BRIEF(obtains, "posix_openpt getpt", show_kind(AS(posix_openpt)(O_RDWR)));

EXERCISE(obtains, "openpty")
{
    int master, slave;
    return show_kind(AS(openpty)(&master, &slave, NULL, NULL, NULL) < 0 ? -1 : slave);
}

EXERCISE(obtains, "forkpty")
{
    int master, child = AS(forkpty)(&master, NULL, NULL, NULL);
    if (child == 0)
        _exit(0);
    return show_kind(child < 0 ? -1 : master);
}

static long show_library(void *library)
{
    return show_text(library ? dlsym(library, "secret") : NULL);
}

BRIEF(reads, "dlopen", show_library(AS(dlopen)(at("library.so"), RTLD_NOW)));
BRIEF(reads, "dlmopen", show_library(AS(dlmopen)(LM_ID_NEWLM, at("library.so"), RTLD_NOW)));

EXERCISE(reads, "catopen")
{
    nl_catd catalog = AS(catopen)(at("catalog"), 0);
    return show_text(catalog == (nl_catd)-1 ? NULL : catgets(catalog, 1, 1, NULL));
}
