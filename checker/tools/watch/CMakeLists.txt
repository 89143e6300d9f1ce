add_layer(
    SOURCES
        command.c
        line_source.c
        relay.c
        steps.c
    DEPENDS feed tools/console tools/undo
    LIBRARIES PkgConfig::json
)
