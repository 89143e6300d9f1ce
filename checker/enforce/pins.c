#include "enforce/pins.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "enforce/credentials.h"
#include "engine/pin.h"
#include "launch/process.h"

struct open_file {
    long flags, mount;
    unsigned long long inode;
};

/* One read of fdinfo describes one open file, whatever the target's other threads are doing. */
static struct open_file describe(pid_t thread, const char *number)
{
    char name[32], text[512] = "";
    snprintf(name, sizeof name, "fdinfo/%s", number);
    sys_read_file(proc_path(thread, name).text, text, sizeof text);
    return (struct open_file){strtol(status_field(text, "flags"), NULL, 8),
                              strtol(status_field(text, "mnt_id"), NULL, 10),
                              strtoull(status_field(text, "ino"), NULL, 10)};
}

static bool is_still_held(const struct notice *notice, const struct place *place, int pin)
{
    struct open_file held = describe(notice->thread, last_component(place->proc_link));
    struct open_file pinned = describe(getpid(), last_component(own_descriptor_path(pin).text));
    long mode = held.flags & O_ACCMODE;
    mode_t access = (mode == O_RDONLY || mode == O_RDWR ? S_IRUSR : 0) |
                    (mode == O_WRONLY || mode == O_RDWR ? S_IWUSR : 0);
    return held.inode && held.inode == pinned.inode && held.mount == pinned.mount &&
           !(held.flags & O_PATH) && access == place->held;
}

/* The target can point a descriptor elsewhere at any time, so the pin is read back. */
static bool is_what_was_judged(struct notice *notice, size_t which, int pin)
{
    const struct place *judged = &notice->judgement.places[which];
    struct place pinned;
    if (resolve(&pinned, &(struct viewpoint){0}, pin, "", 0, &notice->judgement.space) < 0 ||
        strcmp(pinned.path, judged->path) != 0 || pinned.pathless != judged->pathless ||
        !same_file(&pinned.status, &judged->status))
        return false;
    return judged->pathless ||
           !verdict_rests_on_descriptor(&notice->judgement.findings[which].verdict) ||
           is_still_held(notice, judged, pin);
}

int pin_object(struct notice *notice, size_t which)
{
    const struct place *place = &notice->judgement.places[which];
    /* A pin skips the directories above it, so the target must be able to search them. */
    int pin = place->proc_link[0] ? 0 : credentials_assume(notice);
    if (!pin)
        pin = place_open(place, O_PATH | O_NOFOLLOW | O_CLOEXEC, 0);
    credentials_restore();
    if (pin < 0 || !place->proc_link[0] || is_what_was_judged(notice, which, pin))
        return pin;
    sys_close(pin);
    return -EACCES;
}

int pin_parent(const struct place *place, char name[NAME_MAX + 2])
{
    const char *last = last_component(place->path);
    if (strlen(last) > NAME_MAX)
        return -ENAMETOOLONG;
    stpcpy(stpcpy(name, last), place->trailing_slash ? "/" : "");
    return place_open_parent(place);
}
