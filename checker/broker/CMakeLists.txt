add_layer(
    SOURCES
        authorize.c
        boundary.c
        broker.c
        exec.c
        failures.c
        files.c
        metadata.c
        pins.c
        signals.c
        sockets.c
        system_v.c
        terminals.c
    DEPENDS net
)
