add_layer(
    SOURCES
        policy_text.c
        remedy.c
        request.c
        widen.c
    DEPENDS util record
)
