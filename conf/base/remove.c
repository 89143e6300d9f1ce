#include "base/remove.h"

#include <errno.h>

#include "base/entries.h"
#include "base/proc_path.h"
#include "base/sys.h"

enum { DEEPEST_REMOVAL = 512 };

/* Through a descriptor, since chmod by name would follow a symlink that took its place. */
static int open_to_empty(int parent, const char *name)
{
    SCOPED int pin = sys_open(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
    if (pin < 0)
        return pin;
    sys_call(SYS_fchmodat, AT_FDCWD, own_descriptor_path(pin).text, 0700);
    return sys_open(pin, ".", O_RDONLY | O_DIRECTORY, 0);
}

static bool remove_entry(void *context, int parent, const char *name)
{
    int depth = *(int *)context + 1;
    if (sys_call(SYS_unlinkat, parent, name, 0) == 0)
        return true;
    /* A mount point gives EBUSY, and what is mounted there is not ours. */
    long error = sys_call(SYS_unlinkat, parent, name, AT_REMOVEDIR);
    if ((error == -ENOTEMPTY || error == -EEXIST) && depth <= DEEPEST_REMOVAL) {
        visit_entries(open_to_empty(parent, name), remove_entry, &depth);
        sys_call(SYS_unlinkat, parent, name, AT_REMOVEDIR);
    }
    return true;
}

void remove_tree_at(int parent, const char *name)
{
    remove_entry(&(int){0}, parent, name);
}

void remove_tree(const char *path)
{
    remove_tree_at(AT_FDCWD, path);
}
