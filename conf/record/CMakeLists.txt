add_layer(
    SOURCES
        expected.c
        mask.c
        record.c
    DEPENDS load syscalls
)
