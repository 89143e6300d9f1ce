add_layer(
    SOURCES
        alert.c
        approver.c
        channel.c
        gate.c
        inquiry.c
        memory.c
        outside_program.c
    DEPENDS advice audit events feed
)
