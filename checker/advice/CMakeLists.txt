add_layer(
    SOURCES
        destination.c
        hint.c
        live_runs.c
        names.c
        policy_text.c
        portable.c
        private_home.c
        profile_search.c
        remedy.c
        typed_request.c
        unreplaced.c
        variables.c
        widen.c
    DEPENDS reach record util
)
