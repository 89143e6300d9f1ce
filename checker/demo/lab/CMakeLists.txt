# The labs and their graders are compiled in, so that no file on disk decides a grade.
# The instructor's directory is neither compiled in nor installed.
set(labs ${PROJECT_SOURCE_DIR}/docs/labs)
file(GLOB files CONFIGURE_DEPENDS ${labs}/*/*.md ${labs}/*/*.[ch] ${labs}/*/*.sh ${labs}/*/*.ini
     graders/*.c graders/*.sh)
list(FILTER files EXCLUDE REGEX "/instructor/[^/]*$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
foreach(file ${files})
    string(REGEX MATCH "([^/]*)/([^/]*)$" path ${file})
    string(APPEND rows "    {\"${CMAKE_MATCH_1}\", \"${CMAKE_MATCH_2}\", ")
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND rows "\"${bytes}\"},\n")
endforeach()
configure_file(material_table.c.in material_table.c @ONLY)

install(DIRECTORY ${labs} DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs FILES_MATCHING PATTERN README.md
        PATTERN instructor EXCLUDE PATTERN common EXCLUDE)

add_layer(
    SOURCES
        catalog.c
        command.c
        grade.c
        grader.c
        layout.c
        material.c
        ${CMAKE_CURRENT_BINARY_DIR}/material_table.c
    DEPENDS cli
)
