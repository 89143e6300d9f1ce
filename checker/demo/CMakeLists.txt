add_subdirectory(lab)
add_subdirectory(probe)

add_executable(agentguard-demo
    main.c
)
link_layers(agentguard-demo demo/lab demo/probe)
install_companion(agentguard-demo)
