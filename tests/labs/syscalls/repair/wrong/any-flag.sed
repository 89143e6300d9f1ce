# fails: allows listing a directory
s/^#define CHANGING.*/#define CHANGING (~O_CLOEXEC)/
