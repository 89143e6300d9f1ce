# fails: openat passes on the mode of a new file
s/directory, path, flags, mode/directory, path, flags, 0640/
