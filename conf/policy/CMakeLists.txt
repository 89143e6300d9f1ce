add_layer(
    SOURCES
        address.c
        decide.c
        hosts.c
        index.c
        listing.c
        policy.c
        subtree.c
    DEPENDS path
)
