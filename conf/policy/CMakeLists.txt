add_layer(
    SOURCES
        abridge.c
        address.c
        command.c
        decide.c
        git_layout.c
        hosts.c
        index.c
        limits.c
        listing.c
        policy.c
        self.c
        subtree.c
        virtualenv.c
        typed_address.c
    DEPENDS path
)
