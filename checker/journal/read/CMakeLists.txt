add_layer(
    SOURCES
        changes.c
        changeset.c
        compare.c
        index.c
        links.c
        parse.c
        version1.c
    DEPENDS journal
)
