#include "load/terminal.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/sys.h"

bool terminal_is_drawn_on(int fd)
{
    struct termios modes = {0};
    return sys_call(SYS_ioctl, fd, TCGETS, &modes) == 0 && !(modes.c_lflag & ICANON);
}

__attribute__((weak)) void print_to_stderr(const char *data, size_t length)
{
    sys_write_all(STDERR_FILENO, data, length);
}
