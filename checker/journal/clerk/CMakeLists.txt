add_layer(
    SOURCES
        clerk.c
        command_line.c
        commands.c
        steps.c
    DEPENDS journal record
)
