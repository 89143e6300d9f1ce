add_layer(
    SOURCES
        breaches.c
        causes.c
        coverage.c
        forecast.c
        foreign.c
        hook_messages.c
        libc_calls.c
        observe.c
        observer.c
        sockets.c
        trace.c
    DEPENDS audit feed net
    LIBRARIES PkgConfig::seccomp
)
