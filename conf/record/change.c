#include "record/change.h"

#include <string.h>

const char *const change_names[CHANGE_KINDS] = {"removed",        "renamed",        "linked",
                                                "directory made", "attributes set", "written"};

enum change change_made_by(const char *call)
{
    static const char *const words[CHANGE_WRITTEN][6] = {
        [CHANGE_REMOVED] = {"unlink", "rmdir", "remove"},
        [CHANGE_RENAMED] = {"rename"},
        [CHANGE_LINKED] = {"link"},
        [CHANGE_DIRECTORY_MADE] = {"mkdir", "mkdtemp"},
        [CHANGE_ATTRIBUTES] = {"chmod", "chown", "utime", "attr", "acl"},
    };
    if (strstr(call, "xattr")) /* removexattr removes no file */
        return CHANGE_ATTRIBUTES;
    for (enum change change = 0; change < CHANGE_WRITTEN; change++)
        for (const char *const *word = words[change]; *word; word++)
            if (strstr(call, *word))
                return change;
    return CHANGE_WRITTEN;
}
