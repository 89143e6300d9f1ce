add_layer(
    SOURCES
        control.c
        dns_message.c
        lookup.c
        messages.c
        own_sockets.c
        resolver.c
        socket.c
    DEPENDS approval notify
    LIBRARIES resolv
)
