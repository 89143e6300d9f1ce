pkg_check_modules(libraries REQUIRED IMPORTED_TARGET libseccomp nettle)
find_package(Threads REQUIRED)

# Each file in commands/ defines command_NAME, and is listed by being there.
file(GLOB command_files CONFIGURE_DEPENDS commands/*.c)
foreach(file ${command_files})
    get_filename_component(name ${file} NAME_WE)
    string(APPEND command_declarations "extern const struct command command_${name};\n")
    string(APPEND command_addresses "&command_${name}, ")
endforeach()
configure_file(cli/commands.c.in commands.c @ONLY)

file(GLOB sources CONFIGURE_DEPENDS cli/*.c launch/*.c audit/*.c advice/*.c watch/*.c enforce/*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main.c$")
add_library(checker STATIC ${sources} ${command_files} ${CMAKE_CURRENT_BINARY_DIR}/commands.c)
target_include_directories(checker PUBLIC .)
target_link_libraries(checker PUBLIC checker_engine PkgConfig::libraries Threads::Threads resolv)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(checker PUBLIC AGENTGUARD_VERSION="${PROJECT_VERSION}"
                           BIN_TO_LIB="${bin_to_lib}")

# A feature with its own CMakeLists.txt adds its sources to the checker library.
file(GLOB features CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(feature ${features})
    get_filename_component(directory ${feature} DIRECTORY)
    add_subdirectory(${directory})
endforeach()

add_executable(agentguard cli/main.c)
target_link_libraries(agentguard PRIVATE checker)
add_dependencies(agentguard shim)
install(TARGETS agentguard RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
