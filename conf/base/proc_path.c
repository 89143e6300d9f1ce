#include "base/proc_path.h"

#include "base/text.h"

struct proc_path proc_path(pid_t pid, const char *name)
{
    struct proc_path path;
    struct text text = TEXT_OVER(path.text);
    text_add(&text, "/proc/");
    text_add_number(&text, (uint64_t)pid, 1);
    text_add_char(&text, '/');
    text_add(&text, name);
    return path;
}

struct proc_path own_descriptor_path(int fd)
{
    struct proc_path path;
    struct text text = TEXT_OVER(path.text);
    text_add(&text, "/proc/self/fd/");
    text_add_number(&text, (uint64_t)fd, 1);
    return path;
}
