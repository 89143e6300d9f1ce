find_program(SCENARIO_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(SCENARIO_PYTHON python3 REQUIRED)

add_test(NAME cpython COMMAND ${SCENARIO_PYTHON} -B -m pytest -q -rsP -p no:cacheprovider
                              ${CMAKE_CURRENT_SOURCE_DIR}/test_cpython.py)
set_tests_properties(cpython PROPERTIES LABELS slow TIMEOUT 3600 ENVIRONMENT
    "AGENTGUARD_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../scenarios")
