add_layer(
    SOURCES
        command.c
        draft.c
        grants.c
        needs.c
    DEPENDS supervise tools/report
)
