find_program(SCENARIO_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(SCENARIO_PYTHON python3 REQUIRED)

foreach(name console real recipes secrets settings signed_in steps)
    add_test(NAME agents/${name} COMMAND ${SCENARIO_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                                         ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
    set_tests_properties(agents/${name} PROPERTIES LABELS extra TIMEOUT 3600 ENVIRONMENT
        "AGENTGUARD_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../scenarios")
endforeach()
