s/^#include <string.h>/&\n#include <sys\/syscall.h>\n#include <unistd.h>/
s/return real_openat(/return syscall(SYS_openat, /
