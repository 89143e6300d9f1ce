# What is installed beside the programs: manuals and completion. And the .deb, by `cpack`.
set(manuals ${PROJECT_SOURCE_DIR}/docs/man)
string(TIMESTAMP manual_date %Y-%m-%d UTC)

# agentguard(1) takes its commands from --help. A cross build cannot ask: an emulator does not
# follow the exec of a companion.
if(NOT CMAKE_CROSSCOMPILING)
    set(runnable $<TARGET_FILE:agentguard>)
endif()
configure_file(${manuals}/agentguard.1.in agentguard.1.in @ONLY)
add_custom_command(OUTPUT agentguard.1
                   COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/fill-manual.sh agentguard.1 ${runnable}
                   DEPENDS agentguard fill-manual.sh help-to-roff.awk
                           ${CMAKE_CURRENT_BINARY_DIR}/agentguard.1.in
                   VERBATIM)

# agentguard-policy(5) is docs/policy.md, and each profile's first line.
file(GLOB profiles ${PROJECT_SOURCE_DIR}/conf/profiles/*.ini)
foreach(profile ${profiles})
    get_filename_component(name ${profile} NAME_WE)
    string(REPLACE "-" "\\-" name ${name})
    file(READ ${profile} text)
    string(REGEX MATCH "^[; ]*([^\n]*)" summary "${text}")
    string(APPEND profile_list "\n.TP\n.B ${name}\n${CMAKE_MATCH_1}")
endforeach()
configure_file(${manuals}/agentguard-policy.5.in agentguard-policy.5.in @ONLY)
add_custom_command(OUTPUT agentguard-policy.5
                   COMMAND awk -v markdown=${PROJECT_SOURCE_DIR}/docs/policy.md
                           -f ${CMAKE_CURRENT_SOURCE_DIR}/markdown-to-roff.awk
                           agentguard-policy.5.in > agentguard-policy.5
                   DEPENDS ${PROJECT_SOURCE_DIR}/docs/policy.md markdown-to-roff.awk
                           ${CMAKE_CURRENT_BINARY_DIR}/agentguard-policy.5.in
                   VERBATIM)
add_custom_target(manual ALL DEPENDS agentguard.1 agentguard-policy.5)

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/agentguard.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/agentguard-policy.5
        DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
# The labs install their own pages, which leaves out the answers.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR}
        FILES_MATCHING PATTERN *.md PATTERN *.svg PATTERN sandboxes.sh
        PATTERN labs EXCLUDE PATTERN man EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

install(FILES completion.bash RENAME agentguard
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
configure_file(finish-install.cmake.in finish-install.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/finish-install.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The agentguard project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "One allowlist for files, programs and the network, in three layers: hooks\n"
    "that stop mistakes, a checker that reports what escapes them, and Landlock\n"
    "with seccomp to enforce it. It needs no root and no user namespaces.")
string(REPLACE ";" "" CPACK_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gcc, jq, libc6-dev, make") # for the labs
include(CPack)
