add_layer(
    SOURCES
        conversation.c
        divert.c
        environment.c
        process.c
    DEPENDS net
)
