add_layer(
    SOURCES
        diff_command.c
        links.c
        patch.c
        plan.c
        progress.c
        repository.c
        restore.c
        runs.c
        runs_command.c
        undo_command.c
    DEPENDS advice cli journal
    LIBRARIES PkgConfig::yajl
)
