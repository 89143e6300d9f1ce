add_subdirectory(runs)
add_subdirectory(report)
add_subdirectory(approve)
add_subdirectory(init)
add_subdirectory(agent)
add_subdirectory(learn)
add_subdirectory(lint)
add_subdirectory(undo)
add_subdirectory(console)
add_subdirectory(watch)

add_executable(agentguard-tools
    allow.c
    doctor.c
    home.c
    main.c
    profiles.c
    why.c
)
link_layers(agentguard-tools made home sandbox tools/agent tools/approve tools/init tools/learn
            tools/lint tools/report tools/undo tools/watch)
install_companion(agentguard-tools)
