#pragma once

/* Removes what it can of a tree. Follows no symlink, enters no mount, and is async-signal-safe. */
void remove_tree(const char *path);
void remove_tree_at(int parent, const char *name);
