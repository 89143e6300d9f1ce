pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET GLOBAL libseccomp)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET GLOBAL nettle)
pkg_check_modules(yajl REQUIRED IMPORTED_TARGET GLOBAL yajl)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
pkg_check_modules(git2 REQUIRED IMPORTED_TARGET GLOBAL libgit2)
find_package(Threads REQUIRED)

# An executable that agentguard finds from its own place.
function(install_companion target)
    set_target_properties(${target} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/agentguard)
    install(TARGETS ${target} RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/agentguard)
endfunction()

set(layer_root ${CMAKE_CURRENT_SOURCE_DIR})

# From the bottom up.
add_subdirectory(util)
add_subdirectory(launch)
add_subdirectory(cli)
add_subdirectory(audit)
add_subdirectory(advice)
add_subdirectory(approval)
add_subdirectory(journal)
add_subdirectory(sandbox)
add_subdirectory(notify)
add_subdirectory(net)
add_subdirectory(gateway)
add_subdirectory(observe)
add_subdirectory(history)
add_subdirectory(broker)
add_subdirectory(supervise)

# The executables.
add_subdirectory(main)
add_subdirectory(tools)
add_subdirectory(demo)

add_subdirectory(package)
