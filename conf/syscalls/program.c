#include "syscalls/program.h"

#include <elf.h>

#include "base/sys.h"
#include "base/text.h"

#if defined(__x86_64__)
enum { NATIVE_MACHINE = EM_X86_64 };
#else
enum { NATIVE_MACHINE = EM_AARCH64 };
#endif

enum { HEADER_BYTES = 2048, LOADER_NAME_BYTES = 256 };

static enum program_kind inspect_script(char *header)
{
    header[SHEBANG_SIZE - 1] = '\0';
    const char *name = header + 2 + strspn(header + 2, " \t");
    size_t length = strcspn(name, " \t\n");
    memmove(header, name, length);
    header[length] = '\0';
    return length ? PROGRAM_SCRIPT : PROGRAM_UNKNOWN;
}

static bool is_glibc_loader(const char *path)
{
    return starts_with(last_component(path), "ld-linux");
}

static enum program_kind inspect_elf(int fd, const char *path, char *space, size_t length)
{
    Elf64_Ehdr header;
    Elf64_Phdr segment = {0};
    memcpy(&header, space, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != NATIVE_MACHINE)
        return PROGRAM_FOREIGN_ARCHITECTURE;
    for (size_t i = 0; i < header.e_phnum; i++) {
        size_t offset = header.e_phoff + i * sizeof segment;
        if (offset <= length - sizeof segment)
            memcpy(&segment, space + offset, sizeof segment);
        else if (sys_call(SYS_pread64, fd, &segment, sizeof segment, offset) != sizeof segment)
            return PROGRAM_UNKNOWN;
        if (segment.p_type != PT_INTERP)
            continue;
        long got = sys_call(SYS_pread64, fd, space, LOADER_NAME_BYTES, segment.p_offset);
        space[got < 0 ? 0 : got] = '\0';
        return is_glibc_loader(space) ? PROGRAM_HOOKABLE : PROGRAM_FOREIGN_LIBC;
    }
    return is_glibc_loader(path) ? PROGRAM_HOOKABLE : PROGRAM_STATIC;
}

static bool changes_identity(const struct stat *status)
{
    return (status->st_mode & S_ISUID && status->st_uid != (uid_t)sys_call(SYS_getuid)) ||
           (status->st_mode & S_ISGID && status->st_gid != (gid_t)sys_call(SYS_getgid));
}

enum program_kind program_inspect(int dir, const char *path, const struct stat *status,
                                  char space[PATH_MAX])
{
    enum program_kind kind = PROGRAM_UNKNOWN;
    int fd = sys_open(dir, path, O_RDONLY | O_NONBLOCK, 0);
    if (fd >= 0) {
        long length = sys_call(SYS_read, fd, space, HEADER_BYTES);
        space[length < 0 ? 0 : length] = '\0';
        if (starts_with(space, "#!"))
            kind = inspect_script(space);
        else if (length >= (long)sizeof(Elf64_Ehdr) && starts_with(space, ELFMAG))
            kind = inspect_elf(fd, path, space, (size_t)length);
        sys_close(fd);
    }
    return kind != PROGRAM_SCRIPT && changes_identity(status) ? PROGRAM_SETUID : kind;
}

const char *program_escape_cause(enum program_kind kind)
{
    switch (kind) {
    case PROGRAM_STATIC:
        return "static binary";
    case PROGRAM_FOREIGN_ARCHITECTURE:
        return "foreign architecture";
    case PROGRAM_FOREIGN_LIBC:
        return "foreign libc";
    case PROGRAM_SETUID:
        return "setuid";
    default:
        return NULL;
    }
}

/* A static program ignores LD_PRELOAD, and passes it on to children that can use it. */
bool program_takes_preload(enum program_kind kind, bool supervised)
{
    return kind != PROGRAM_FOREIGN_ARCHITECTURE && kind != PROGRAM_FOREIGN_LIBC &&
           (kind != PROGRAM_SETUID || supervised);
}
