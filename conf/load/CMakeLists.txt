file(GLOB profiles CONFIGURE_DEPENDS ../profiles/*.ini)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
function(append_c_string variable text)
    string(HEX "${text}" bytes)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
    set(${variable} "${${variable}}(const char *)(const unsigned char[]){${bytes}0},\n" PARENT_SCOPE)
endfunction()
list(TRANSFORM profiles REPLACE "^.*/|[.]ini$" "" OUTPUT_VARIABLE names)
list(SORT names)
foreach(name ${names})
    file(READ ../profiles/${name}.ini text)
    string(REGEX REPLACE "(^|\n);[^\n]*" "\\1" rules "${text}")
    string(APPEND profile_names "\"${name}\",\n")
    append_c_string(profile_texts "${text}")
    append_c_string(profile_rules "${rules}")
endforeach()
configure_file(profiles.c.in profiles.c @ONLY)

add_layer(
    SOURCES
        agent_lines.c
        compile.c
        copied_links.c
        diagnostic.c
        directory_cache.c
        endpoints.c
        expand.c
        gateway_lines.c
        git_lists.c
        git_named_files.c
        git_survey.c
        home.c
        hook_settings.c
        identity.c
        inject.c
        inner_tree.c
        keys.c
        launch.c
        lines.c
        link_search.c
        link_targets.c
        load.c
        locations.c
        own_rules.c
        private_tmp.c
        project.c
        project_find.c
        records.c
        redactions.c
        sections.c
        serialize.c
        shadow.c
        sign_in.c
        terminal.c
        tool_lines.c
        withhold.c
        workspace.c
        ${CMAKE_CURRENT_BINARY_DIR}/profiles.c
    DEPENDS frozen redact
    LIBRARIES ${inih_library}
)
