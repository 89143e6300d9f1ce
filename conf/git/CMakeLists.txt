add_layer(
    SOURCES
        caller.c
        config.c
        content.c
        files.c
        index.c
        settings.c
    DEPENDS policy
)
