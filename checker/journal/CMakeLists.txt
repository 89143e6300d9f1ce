add_layer(
    SOURCES
        bytes.c
        changes.c
        compare.c
        finish.c
        format.c
        changeset.c
        journal.c
        save.c
        state.c
        store.c
        walk.c
    DEPENDS util
)
