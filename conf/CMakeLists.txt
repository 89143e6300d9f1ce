# Linked statically: the shim may need nothing but libc, and each shared library slows every exec.
find_library(inih_library libinih.a REQUIRED)
find_library(bsd_library libbsd.a REQUIRED)

add_compile_options(-ffunction-sections -fdata-sections)

set(layer_root ${CMAKE_CURRENT_SOURCE_DIR})
set(layers base path policy load syscalls record)
foreach(layer ${layers})
    add_subdirectory(${layer})
endforeach()

# The shim is loaded into other programs, so it is never built with a sanitizer.
if(NOT sanitizer_options)
    add_library(shim-engine ALIAS record)
    return()
endif()
add_library(shim-engine STATIC)
target_include_directories(shim-engine PUBLIC .)
target_link_libraries(shim-engine PUBLIC ${inih_library} ${bsd_library})
foreach(layer ${layers})
    get_target_property(sources ${layer} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.c$")
    list(TRANSFORM sources PREPEND ${layer}/ REGEX "^[^/]")
    target_sources(shim-engine PRIVATE ${sources})
endforeach()
