add_layer(
    SOURCES
        command.c
        live.c
        pause_command.c
        project.c
        runs.c
        stop_command.c
    DEPENDS advice cli journal/read
    LIBRARIES PkgConfig::json
)
