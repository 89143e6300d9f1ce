pkg_check_modules(yajl REQUIRED IMPORTED_TARGET GLOBAL yajl)
target_link_libraries(checker PUBLIC PkgConfig::yajl)

file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(checker PRIVATE ${sources})
