add_layer(
    SOURCES
        address.c
        decide.c
        hosts.c
        index.c
        listing.c
        policy.c
        self.c
        subtree.c
        typed_address.c
    DEPENDS path
)
