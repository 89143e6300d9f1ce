add_layer(
    SOURCES
        account.c
        cause.c
        credentials.c
        foreign.c
        notification.c
        target.c
        workers.c
    DEPENDS audit sandbox
    LIBRARIES PkgConfig::seccomp
)
