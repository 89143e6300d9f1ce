add_library(shim SHARED
    child.c
    first_process.c
    guard.c
    guard_open.c
    hint.c
    home.c
    log_file.c
    own_sockets.c
    report.c
    scratch.c
    sends.c
    shell_launch.c
    state.c
    stderr.c
    hooks/databases.c
    hooks/descriptors.c
    hooks/exec.c
    hooks/ipc.c
    hooks/listing.c
    hooks/loader.c
    hooks/locks.c
    hooks/logins.c
    hooks/lookup.c
    hooks/metadata.c
    hooks/names.c
    hooks/net.c
    hooks/open.c
    hooks/peer_name.c
    hooks/remote.c
    hooks/shell.c
    hooks/spawn.c
    hooks/status.c
    hooks/stdio.c
    hooks/syscall.c
    hooks/syslog.c
    hooks/temporary.c
    hooks/tree_walk.c
)
restrict_includes(shim hooks record)
set_target_properties(shim PROPERTIES OUTPUT_NAME agentguard)
target_include_directories(shim PRIVATE .)
target_link_libraries(shim PRIVATE shim-engine)
target_link_options(shim PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,-z,defs,-Bsymbolic
                    LINKER:-z,noseparate-code,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
set_target_properties(shim PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
set_source_files_properties(hooks/loader.c PROPERTIES COMPILE_OPTIONS -O2)
# These define functions that glibc's fortified headers define too.
set_source_files_properties(hooks/ipc.c hooks/open.c hooks/syslog.c PROPERTIES
                            COMPILE_OPTIONS -Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=0)

install(TARGETS shim LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
