cmake_minimum_required(VERSION 3.22)
project(carom VERSION 0.1.0 LANGUAGES C)

option(CAROM_CUDA "Build the GPU back end, if the CUDA toolkit is found" ON)
option(CAROM_DOUBLE "Do all arithmetic in double precision" OFF)
option(CAROM_STRICT "Treat warnings as errors" OFF)
option(CAROM_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(CAROM_TESTS "Build the tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/gpu.cmake)
include(cmake/flags.cmake)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET yaml-0.1 muparser jansson)
find_path(RANDOM123_INCLUDE Random123/philox.h REQUIRED)
target_include_directories(carom_flags SYSTEM INTERFACE ${RANDOM123_INCLUDE})
target_link_libraries(carom_flags INTERFACE OpenMP::OpenMP_C PkgConfig::LIBRARIES m)

set(folders core neighbour forces integrators collisions analysis io simulation)
list(TRANSFORM folders APPEND "/*.c" OUTPUT_VARIABLE c_patterns)
list(TRANSFORM folders APPEND "/*.cu" OUTPUT_VARIABLE cuda_patterns)
file(GLOB sources CONFIGURE_DEPENDS ${c_patterns})
if(CAROM_WITH_CUDA)
    file(GLOB cuda_sources CONFIGURE_DEPENDS ${cuda_patterns})
    list(FILTER sources EXCLUDE REGEX "gpu_absent\\.c$")
endif()
# Events must give the same bits on every processor.
file(GLOB exact_sources collisions/*.c collisions/*.cu)
set_source_files_properties(${exact_sources} PROPERTIES COMPILE_OPTIONS
    "$<IF:$<COMPILE_LANGUAGE:CUDA>,--fmad=false,-ffp-contract=off>")
add_library(carom_objects OBJECT ${sources} ${cuda_sources})
target_link_libraries(carom_objects PRIVATE carom_flags)

# The CPU's kernels are compiled a second time, and chosen at run time: see core/simd.h.
add_library(carom_avx2 OBJECT neighbour/search_cpu.c integrators/verlet_cpu.c)
target_link_libraries(carom_avx2 PRIVATE carom_flags)
target_compile_definitions(carom_avx2 PRIVATE CAROM_AVX2_VARIANT)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(carom_avx2 PRIVATE -mavx2 -mfma -mpopcnt)
endif()
set(objects $<TARGET_OBJECTS:carom_objects> $<TARGET_OBJECTS:carom_avx2>)

# The program and the tests link everything. libcarom exports only what carom.h declares.
add_library(carom_internal STATIC ${objects})
target_link_libraries(carom_internal PUBLIC carom_flags)
add_library(carom SHARED ${objects})
target_link_libraries(carom PRIVATE carom_flags)
target_link_options(carom PRIVATE LINKER:--exclude-libs,ALL)
target_include_directories(carom PUBLIC include)
set_target_properties(carom PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 PUBLIC_HEADER include/carom.h)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(carom_program ${cli_sources})
set_target_properties(carom_program PROPERTIES OUTPUT_NAME carom)
target_link_libraries(carom_program PRIVATE carom_internal)
include(cmake/embed.cmake)
carom_embed(carom_program scenes/melt.yaml MELT_SCENE)
carom_embed(carom_program scenes/hard-spheres.yaml SPHERES_SCENE)
carom_embed(carom_program scenes/sinai.yaml SINAI_SCENE)

add_executable(carom_example examples/melt.c)
target_link_libraries(carom_example PRIVATE carom carom_warnings)

install(TARGETS carom carom_program)
install(DIRECTORY scenes DESTINATION ${CMAKE_INSTALL_DATADIR}/carom)

if(CAROM_TESTS)
    add_executable(write_reference scripts/write_reference.c)
    target_link_libraries(write_reference PRIVATE carom_internal)
    enable_testing()
    add_subdirectory(tests)
endif()
