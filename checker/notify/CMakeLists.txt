add_layer(
    SOURCES
        account.c
        cause.c
        credentials.c
        explain.c
        foreign.c
        handover.c
        notification.c
        status.c
        target.c
        workers.c
    DEPENDS advice audit sandbox
    LIBRARIES PkgConfig::seccomp
)
