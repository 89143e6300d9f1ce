add_layer(
    SOURCES
        hook_messages.c
        observe.c
    DEPENDS net
)
