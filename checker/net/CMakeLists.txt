add_layer(
    SOURCES
        control.c
        dns_message.c
        lookup.c
        messages.c
        resolver.c
        socket.c
    DEPENDS approval notify
    LIBRARIES resolv
)
