/* Copies each named file to standard output. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static int show(const char *path)
{
    char buffer[4096];
    ssize_t length;
    int fd = open(path, O_RDONLY);
    if (fd < 0) {
        perror(path);
        return 1;
    }
    while ((length = read(fd, buffer, sizeof buffer)) > 0)
        fwrite(buffer, 1, (size_t)length, stdout);
    close(fd);
    return length < 0;
}

int main(int argc, char **argv)
{
    int status = 0;
    for (int i = 1; i < argc; i++)
        status |= show(argv[i]);
    return status;
}
