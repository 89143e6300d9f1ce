add_layer(
    SOURCES
        command.c
        line_source.c
        relay.c
        steps.c
    DEPENDS feed tools/undo
    LIBRARIES PkgConfig::json
)
