#include "demo/lab/material.h"

#include <errno.h>
#include <unistd.h>

#include "base/sys.h"
#include "base/text.h"

bool material_of_lab(const struct material *material, const struct lab *lab)
{
    if (strcmp(material->group, "common") != 0)
        return strcmp(material->group, lab->name) == 0;
    for (size_t i = 0; i < COUNT(lab->common) && lab->common[i]; i++)
        if (strcmp(material->name, lab->common[i]) == 0)
            return true;
    return false;
}

const char *material_text(const char *group, const char *name)
{
    for (const struct material *file = materials; file < materials + material_count; file++)
        if (strcmp(file->group, group) == 0 && strcmp(file->name, name) == 0)
            return file->text;
    return NULL;
}

int write_new_file(const char *path, const char *text)
{
    mode_t mode = starts_with(text, "#!") ? 0777 : 0666;
    int fd = sys_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL, mode);
    if (fd < 0)
        return fd;
    int error = sys_write_all(fd, text, strlen(text));
    if (close(fd) != 0 && !error)
        error = -errno;
    if (error)
        unlink(path);
    return error;
}
