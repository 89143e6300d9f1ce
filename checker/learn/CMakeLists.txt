file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(checker PRIVATE ${sources})
