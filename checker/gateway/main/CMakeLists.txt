add_executable(agentguard-gateway main.c)
link_layers(agentguard-gateway gateway)
install_companion(agentguard-gateway)
