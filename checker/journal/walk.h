#pragma once

/* Given each path, and an O_PATH descriptor of it or a negative errno. */
typedef void path_visitor(void *context, const char *path, int pin);

/* Visits all that lies beneath a directory, parents first, through no symlink. */
void walk_tree(const char *path, path_visitor *visit, void *context);

/* Only its own entries. */
void walk_directory(const char *path, path_visitor *visit, void *context);
