file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(checker PRIVATE ${sources})
target_link_libraries(checker PUBLIC ${CMAKE_DL_LIBS})
