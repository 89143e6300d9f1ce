add_layer(
    SOURCES
        account.c
        cause.c
        credentials.c
        explain.c
        foreign.c
        notification.c
        target.c
        workers.c
    DEPENDS advice audit sandbox
    LIBRARIES PkgConfig::seccomp
)
