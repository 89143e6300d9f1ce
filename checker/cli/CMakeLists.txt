add_layer(
    SOURCES
        catalog.c
        dispatch.c
        flag.c
        guarded.c
        help.c
        options.c
    DEPENDS launch
)
