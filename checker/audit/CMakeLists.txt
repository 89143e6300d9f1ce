add_layer(
    SOURCES
        audit.c
        chain.c
        log.c
        retention.c
        tally.c
    DEPENDS launch record
)
