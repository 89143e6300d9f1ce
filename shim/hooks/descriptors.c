/* close and fcntl, by which programs look for open descriptors. They must not find the log's. */
#include <fcntl.h>
#include <pthread.h>

#include "hook.h"
#include "log_file.h"

/* libc's other names for these. Unlike dlsym, they are safe in a signal handler. */
int libc_close(int fd) __asm__("__close");
int libc_fcntl(int fd, int command, ...) __asm__("__fcntl");

HOOK(int, close, (int fd))
{
    if (fd == KEPT_LOG_DESCRIPTOR)
        log_file_step_aside();
    return libc_close(fd);
}

/* As for flock, only a call that really has to wait may be interrupted. */
static int wait_for_lock(int fd, void *lock)
{
    pthread_testcancel();
    long result = uninterrupted_call(SYS_fcntl, fd, F_OFD_SETLK, (long)lock);
    if (result == -EAGAIN || result == -EACCES)
        return libc_fcntl(fd, F_OFD_SETLKW, lock);
    return (int)with_errno(result);
}

/* Reads a third argument whatever was passed, as libc's does. */
HOOK(int, fcntl, (int fd, int command, void *argument))
{
    if (fd == KEPT_LOG_DESCRIPTOR)
        log_file_step_aside();
    if (command == F_OFD_SETLK || command == F_SETLEASE)
        return (int)with_errno(uninterrupted_call(SYS_fcntl, fd, command, (long)argument));
    if (command == F_OFD_SETLKW)
        return wait_for_lock(fd, argument);
    return libc_fcntl(fd, command, argument);
}
ALIAS(fcntl64, fcntl);
