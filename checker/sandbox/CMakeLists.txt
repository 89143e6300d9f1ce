add_layer(
    SOURCES
        assemble.c
        capabilities.c
        cgroup.c
        enter.c
        filter.c
        grants.c
        kernel.c
        landlock.c
        letter_case.c
        plan.c
        traps.c
    DEPENDS launch syscalls
)
