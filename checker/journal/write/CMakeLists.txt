add_layer(
    SOURCES
        commands.c
        file.c
        journal.c
        names.c
        orphan.c
        save.c
        settle.c
        steps.c
        watch.c
    DEPENDS journal record
)
