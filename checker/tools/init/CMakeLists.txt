add_layer(
    SOURCES
        command.c
        starter.c
        survey.c
    DEPENDS cli
)
