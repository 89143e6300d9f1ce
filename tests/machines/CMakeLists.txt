find_program(SCENARIO_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(SCENARIO_PYTHON python3 REQUIRED)

foreach(name aarch64 cgroup container debian_kernel)
    add_test(NAME machine/${name} COMMAND ${SCENARIO_PYTHON} -B -m pytest -q -rsP -p no:cacheprovider
                                          ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(machine/${name} PROPERTIES LABELS extra TIMEOUT 7200 ENVIRONMENT
        "AGENTGUARD_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../scenarios")
endforeach()
