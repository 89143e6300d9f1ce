# The distribution's Python, whose pytest tests/run installs.
find_program(SCENARIO_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(SCENARIO_PYTHON python3 REQUIRED)

# A file takes its labels from a line such as "# ctest labels: slow".
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file ${files})
    get_filename_component(name ${file} NAME_WE)
    string(REPLACE "test_" "scenario/" name ${name})
    file(STRINGS ${file} labels REGEX "^# ctest labels:")
    string(REPLACE "# ctest labels:" "" labels "${labels}")
    separate_arguments(labels UNIX_COMMAND "${labels}")
    add_test(NAME ${name}
             COMMAND ${SCENARIO_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${file})
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800 LABELS "${labels}"
                         ENVIRONMENT AGENTGUARD_BUILD=${PROJECT_BINARY_DIR})
endforeach()
