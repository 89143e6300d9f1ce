add_layer(
    SOURCES
        board.c
        calls.c
        commands.c
        denials.c
        feed.c
        hosts.c
        rows.c
        watchers.c
    DEPENDS audit journal/clerk
)
