add_layer(
    SOURCES
        approver.c
        channel.c
        gate.c
        inquiry.c
        memory.c
    DEPENDS advice audit events feed
)
