include(libraries.cmake)

# An executable that agentguard finds from its own place.
function(install_companion target)
    set_target_properties(${target} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/agentguard)
    install(TARGETS ${target} RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/agentguard)
endfunction()

# So that each executable keeps only the functions that it uses.
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)

set(layer_root ${CMAKE_CURRENT_SOURCE_DIR})

# From the bottom up.
add_subdirectory(util)
add_subdirectory(launch)
add_subdirectory(cli)
add_subdirectory(journal)
add_subdirectory(events)
add_subdirectory(made)
add_subdirectory(reach)
add_subdirectory(advice)
add_subdirectory(audit)
add_subdirectory(feed)
add_subdirectory(home)
add_subdirectory(settings)
add_subdirectory(approval)
add_subdirectory(sandbox)
add_subdirectory(notify)
add_subdirectory(net)
add_subdirectory(gateway)
add_subdirectory(observe)
add_subdirectory(history)
add_subdirectory(monitor)
add_subdirectory(broker)
add_subdirectory(supervise)

# The executables.
add_subdirectory(main)
add_subdirectory(tools)
add_subdirectory(demo)

add_subdirectory(package)
