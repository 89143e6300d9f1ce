add_layer(
    SOURCES
        binding.c
        command.c
        starter.c
        survey.c
        trust.c
    DEPENDS cli
)
