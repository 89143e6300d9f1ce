s/if (root && strncmp.*/char a[PATH_MAX + 2], b[PATH_MAX + 2];\nstrcat(strcpy(a, real), "\/"); strcat(strcpy(b, root), "\/");\nif (strstr(a, b) == a)/
