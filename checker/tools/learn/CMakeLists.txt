add_layer(
    SOURCES
        command.c
        draft.c
        grants.c
        names.c
        needs.c
    DEPENDS supervise tools/report
)
