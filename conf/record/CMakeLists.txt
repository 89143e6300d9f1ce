add_layer(
    SOURCES
        mask.c
        record.c
    DEPENDS load syscalls
)
