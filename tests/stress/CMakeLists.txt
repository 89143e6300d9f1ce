find_program(SCENARIO_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(SCENARIO_PYTHON python3 REQUIRED)

function(add_stress_test name file label)
    add_test(NAME stress/${name} COMMAND ${SCENARIO_PYTHON} -B -m pytest -q -rsP -p no:cacheprovider
                                         ${CMAKE_CURRENT_SOURCE_DIR}/test_${file}.py)
    set_tests_properties(stress/${name} PROPERTIES LABELS ${label} TIMEOUT 1800 ENVIRONMENT
        "AGENTGUARD_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../scenarios;${ARGN}")
endfunction()

add_stress_test(limits limits slow)
add_stress_test(kills kills slow)
add_stress_test(soak soak slow)
add_stress_test(long-soak soak extra AGENTGUARD_SOAK_SECONDS=600)
