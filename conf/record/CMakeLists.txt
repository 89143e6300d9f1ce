add_layer(
    SOURCES
        change.c
        expected.c
        mask.c
        record.c
    DEPENDS load syscalls
)
