add_layer(
    SOURCES
        capture.c
        scratch.c
    DEPENDS util
)
