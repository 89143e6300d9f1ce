add_layer(
    SOURCES
        glob.c
        pin.c
        resolve.c
        route.c
    DEPENDS base
)
