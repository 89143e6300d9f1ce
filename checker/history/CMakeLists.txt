add_layer(
    SOURCES
        history.c
        objects.c
        search.c
        tips.c
    DEPENDS util
)
