file(GLOB sources CONFIGURE_DEPENDS *.c hooks/*.c)
add_library(shim SHARED ${sources})
set_target_properties(shim PROPERTIES OUTPUT_NAME agentguard)
target_include_directories(shim PRIVATE .)
target_compile_options(shim PRIVATE -U_FORTIFY_SOURCE)
target_link_libraries(shim PRIVATE engine)
target_link_options(shim PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,-z,defs,-Bsymbolic
                    LINKER:-z,noseparate-code,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
set_target_properties(shim PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
set_source_files_properties(hooks/loader.c PROPERTIES COMPILE_OPTIONS -O2)

install(TARGETS shim LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
