add_layer(
    SOURCES
        history.c
        objects.c
        tips.c
    DEPENDS util
)
