add_layer(
    SOURCES
        startup.c
    DEPENDS util
)
