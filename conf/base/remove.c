#include "base/remove.h"

#include <errno.h>

#include "base/entries.h"
#include "base/proc_path.h"
#include "base/sys.h"
#include "base/text.h"

/* Whatever lies deeper is moved to the top, so that depth costs neither stack nor descriptors. */
enum { DEEPEST_DESCENT = 16 };

struct removal {
    int top, depth;
    uint64_t names_tried, lifted;
};

/* Through a descriptor, since chmod by name would follow a symlink that took its place. */
static int open_to_empty(int parent, const char *name)
{
    SCOPED int pin = sys_open(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0);
    if (pin < 0)
        return pin;
    sys_call(SYS_fchmodat, AT_FDCWD, own_descriptor_path(pin).text, 0700);
    return sys_open(pin, ".", O_RDONLY | O_DIRECTORY, 0);
}

static void lift(struct removal *removal, int parent, const char *name)
{
    char buffer[24];
    struct stat status;
    SCOPED int writable =
        open_to_empty(parent, name); /* a directory that moves has its `..` changed */
    do {
        struct text number = TEXT_OVER(buffer);
        text_add_number(&number, removal->names_tried++, 1);
    } while (sys_stat(removal->top, buffer, &status, AT_SYMLINK_NOFOLLOW) == 0);
    if (writable >= 0 && sys_call(SYS_renameat2, parent, name, removal->top, buffer, 0) == 0)
        removal->lifted++;
}

/* True if a directory with something in it is left. A mount point gives EBUSY, and is not ours. */
static bool needs_emptying(int parent, const char *name)
{
    if (sys_call(SYS_unlinkat, parent, name, 0) == 0)
        return false;
    long error = sys_call(SYS_unlinkat, parent, name, AT_REMOVEDIR);
    return error == -ENOTEMPTY || error == -EEXIST;
}

static bool remove_entry(void *context, int parent, const char *name)
{
    struct removal *removal = context;
    if (removal->depth == 0)
        removal->top = parent;
    if (!needs_emptying(parent, name))
        return true;
    if (removal->depth == DEEPEST_DESCENT) {
        lift(removal, parent, name);
        return true;
    }
    removal->depth++;
    visit_entries(open_to_empty(parent, name), remove_entry, removal);
    removal->depth--;
    sys_call(SYS_unlinkat, parent, name, AT_REMOVEDIR);
    return true;
}

void remove_tree_at(int parent, const char *name)
{
    for (struct removal removal = {.lifted = 1}; needs_emptying(parent, name) && removal.lifted;) {
        removal.lifted = 0;
        visit_entries(open_to_empty(parent, name), remove_entry, &removal);
    }
}

void remove_tree(const char *path)
{
    remove_tree_at(AT_FDCWD, path);
}
