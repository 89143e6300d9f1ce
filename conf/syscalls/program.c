#include "syscalls/program.h"

#include <elf.h>

#include "base/sys.h"
#include "base/text.h"

#if defined(__x86_64__)
enum { NATIVE_MACHINE = EM_X86_64 };
#else
enum { NATIVE_MACHINE = EM_AARCH64 };
#endif

enum { HEADER_BYTES = 2048, LOADER_NAME_BYTES = 256, SECTION_NAMES_BYTES = 1024 };

/* Bun's runtime alone is larger, so smaller programs are spared a second look. */
enum { SMALLEST_BUN = 32 * 1024 * 1024 };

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

/* The first `length` bytes of an ELF file are at hand. */
struct elf {
    int fd;
    const char *start;
    size_t length;
};

static bool read_part(const struct elf *elf, void *copy, size_t size, size_t offset)
{
    if (size > elf->length || offset > elf->length - size)
        return sys_call(SYS_pread64, elf->fd, copy, size, offset) == (long)size;
    memcpy(copy, elf->start + offset, size);
    return true;
}

/* Go's linker puts a note named "Go" among the first. */
static bool has_go_note(const struct elf *elf, const Elf64_Phdr *segment)
{
    static const char go_build_id[] = "\4\0\0\0Go\0";
    char notes[192];
    size_t size = segment->p_filesz < sizeof notes ? segment->p_filesz : sizeof notes;
    return read_part(elf, notes, size, segment->p_offset) &&
           memmem(notes, size, go_build_id, sizeof go_build_id);
}

static bool has_bun_section(const struct elf *elf, const Elf64_Ehdr *header, char *space)
{
    static const char name[] = "\0.bun";
    Elf64_Shdr names = {0};
    read_part(elf, &names, sizeof names, header->e_shoff + header->e_shstrndx * sizeof names);
    size_t size = names.sh_size < SECTION_NAMES_BYTES ? names.sh_size : SECTION_NAMES_BYTES;
    return read_part(elf, space, size, names.sh_offset) && memmem(space, size, name, sizeof name);
}

static enum program_kind inspect_elf(int fd, const char *path, const struct stat *status,
                                     char *space, size_t length)
{
    struct elf elf = {fd, space, length};
    Elf64_Ehdr header;
    Elf64_Phdr segment = {0};
    size_t loader_at = 0;
    bool raw_calls = false;
    memcpy(&header, space, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != NATIVE_MACHINE)
        return PROGRAM_FOREIGN_ARCHITECTURE;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!read_part(&elf, &segment, sizeof segment, header.e_phoff + i * sizeof segment))
            return PROGRAM_UNKNOWN;
        loader_at = segment.p_type == PT_INTERP && !loader_at ? segment.p_offset : loader_at;
        raw_calls |= segment.p_type == PT_NOTE && has_go_note(&elf, &segment);
    }
    raw_calls |=
        status->st_size >= SMALLEST_BUN && has_bun_section(&elf, &header, space + HEADER_BYTES);
    long got = loader_at ? sys_call(SYS_pread64, fd, space, LOADER_NAME_BYTES, loader_at) : 0;
    space[got < 0 ? 0 : got] = '\0';
    if (!loader_at)
        return is_glibc_loader(path) ? PROGRAM_HOOKABLE : PROGRAM_STATIC;
    if (!is_glibc_loader(space))
        return PROGRAM_FOREIGN_LIBC;
    return raw_calls ? PROGRAM_RAW_CALLS : PROGRAM_HOOKABLE;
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
            kind = inspect_elf(fd, path, status, space, (size_t)length);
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
    case PROGRAM_RAW_CALLS:
        return "Go or Bun runtime";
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
