add_layer(
    SOURCES
        names.c
        policy_text.c
        portable.c
        remedy.c
        request.c
        widen.c
    DEPENDS util record
)
