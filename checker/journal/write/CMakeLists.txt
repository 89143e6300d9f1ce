add_layer(
    SOURCES
        commands.c
        file.c
        journal.c
        names.c
        orphan.c
        outcome.c
        save.c
        settle.c
        steps.c
        watch.c
    DEPENDS journal record
)
