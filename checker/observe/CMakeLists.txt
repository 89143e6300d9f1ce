add_layer(
    SOURCES
        breaches.c
        coverage.c
        forecast.c
        hook_messages.c
        observe.c
        observer.c
        trace.c
    DEPENDS net
)
