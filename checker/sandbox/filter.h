/* The seccomp filter, made from the table of calls and the table of traps. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

struct filter {
    struct sock_filter code[BPF_MAXINSNS];
    unsigned short length;
};

/* If the rules do not fit, the filter is empty and cannot be installed. */
void filter_build(struct filter *filter, unsigned modes);

/* Binds this process and its descendants. Returns the listener, or a negative errno. */
int filter_install(const struct filter *filter);

/* What to tell a person whose filter_install failed. */
const char *filter_explain(int error);
