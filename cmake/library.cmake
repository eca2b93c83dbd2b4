# libcarom. What carom.h declares has the symbol version CAROM_1. The rest has CAROM_PRIVATE, and serves only the window,
# the benchmarks and libcarom-mpi of the same build, which so need no copy of the kernels.
file(READ include/carom.h header)
string(REGEX MATCHALL "\nCAROM_API [^(]*" public "${header}")
list(TRANSFORM public REPLACE ".*[ *]" "")
file(CONFIGURE OUTPUT symbols.map CONTENT "CAROM_1 { global: ${public}; };\nCAROM_PRIVATE { global: carom_*; local: *; };\n")

add_library(carom SHARED ${objects})
target_link_libraries(carom PRIVATE carom_flags)
target_link_options(carom PRIVATE LINKER:--version-script,${PROJECT_BINARY_DIR}/symbols.map LINKER:-Bsymbolic-functions)
target_include_directories(carom PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(carom PROPERTIES SOVERSION 1 LINK_DEPENDS ${PROJECT_BINARY_DIR}/symbols.map)
# A wheel can hold no link, and would have the library twice.
if(NOT SKBUILD)
    set_target_properties(carom PROPERTIES VERSION ${PROJECT_VERSION} PUBLIC_HEADER include/carom.h)
endif()

# For a test that replaces the list of engines, and for the fuzzers.
add_library(carom_internal STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(carom_internal PUBLIC carom_flags)
