file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB technique_sources CONFIGURE_DEPENDS techniques/*.c)

# The checker reads the table of techniques. Only the attempt program calls what its rows name.
target_sources(checker PRIVATE ${sources} ${technique_sources})
target_link_libraries(checker PUBLIC ${CMAKE_DL_LIBS})

foreach(name probe-attempt probe-attempt-static)
    add_executable(${name} attempt/main.c ${technique_sources})
    target_include_directories(${name} PRIVATE .. ${PROJECT_SOURCE_DIR}/conf)
    target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(${name} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/agentguard)
    install(TARGETS ${name} RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/agentguard)
    add_dependencies(checker ${name})
endforeach()
target_compile_definitions(probe-attempt-static PRIVATE STATIC_BUILD)
target_link_options(probe-attempt-static PRIVATE -static)
