# Linked statically: the shim may need nothing but libc, and each shared library slows every exec.
find_library(INIH_ARCHIVE libinih.a REQUIRED)
find_library(BSD_ARCHIVE libbsd.a REQUIRED)

file(GLOB profiles CONFIGURE_DEPENDS profiles/*.ini)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
foreach(profile ${profiles})
    get_filename_component(name ${profile} NAME_WE)
    file(READ ${profile} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
    string(APPEND profile_names "\"${name}\",\n")
    string(APPEND profile_texts "(const char *)(const unsigned char[]){${bytes}0},\n")
endforeach()
configure_file(load/profiles.c.in profiles.c @ONLY)

file(GLOB sources CONFIGURE_DEPENDS engine/*.c load/*.c calls/*.c record/*.c)

function(add_engine name)
    add_library(${name} STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/profiles.c)
    target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
    target_link_libraries(${name} PUBLIC ${INIH_ARCHIVE} ${BSD_ARCHIVE})
endfunction()

# The shim is loaded into other programs, so it is never built with a sanitizer.
add_engine(engine)
if(AGENTGUARD_SANITIZE)
    add_engine(checker_engine)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(checker_engine PUBLIC ${sanitizers} -fno-omit-frame-pointer)
    target_link_options(checker_engine PUBLIC ${sanitizers})
else()
    add_library(checker_engine ALIAS engine)
endif()
