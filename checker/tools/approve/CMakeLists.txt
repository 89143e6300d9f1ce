add_layer(
    SOURCES
        command.c
        console.c
        prompt.c
        rows.c
    DEPENDS approval cli
    LIBRARIES PkgConfig::git2 PkgConfig::json
)
