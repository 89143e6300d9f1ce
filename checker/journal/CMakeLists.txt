add_layer(
    SOURCES
        bytes.c
        format.c
        ignore.c
        reach.c
        refs.c
        state.c
        store.c
        walk.c
    DEPENDS util
    LIBRARIES PkgConfig::xxhash
)
add_subdirectory(read)
add_subdirectory(write)
