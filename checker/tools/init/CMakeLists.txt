add_layer(
    SOURCES
        binding.c
        command.c
        extras.c
        secrets.c
        starter.c
        survey.c
        tools.c
        trust.c
    DEPENDS advice cli
)
