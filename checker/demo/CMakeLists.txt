add_subdirectory(scratch)
add_subdirectory(lab)
add_subdirectory(probe)
add_subdirectory(walkthrough)

add_executable(agentguard-demo
    main.c
)
link_layers(agentguard-demo demo/lab demo/probe demo/walkthrough)
install_companion(agentguard-demo)
