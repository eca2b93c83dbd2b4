cmake_minimum_required(VERSION 3.22)
project(carom VERSION 1.0.0 DESCRIPTION "Particle and fluid simulation, on a GPU or the CPU" LANGUAGES C)

option(CAROM_CUDA "Build the GPU back end, if the CUDA toolkit is found" ON)
option(CAROM_OPENGL "Build the viewer and pictures, if their libraries are found" ON)
option(CAROM_MPI "Let the program run on several ranks, if MPI is found" ON)
option(CAROM_SBML "Read SBML models, if libsbml is found" ON)
option(CAROM_DOUBLE "Do all arithmetic in double precision" OFF)
option(CAROM_STRICT "Treat warnings as errors" OFF)
option(CAROM_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(CAROM_FUZZ "Build the libFuzzer targets, with clang" OFF)
option(CAROM_TESTS "Build the tests" OFF)
set(CAROM_GPUS present CACHE STRING "The GPUs to build for: those present, or else all; those, or else one (few); or all")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/embed.cmake)
include(cmake/gpu.cmake)
include(cmake/flags.cmake)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET yaml-0.1 jansson zlib libpng libtiff-4>=4.1)
find_package(HDF5 1.10.2 REQUIRED COMPONENTS C)
find_path(RANDOM123_INCLUDE Random123/philox.h REQUIRED)
target_include_directories(carom_flags SYSTEM INTERFACE ${RANDOM123_INCLUDE})
target_link_libraries(carom_flags INTERFACE OpenMP::OpenMP_C Threads::Threads PkgConfig::LIBRARIES HDF5::HDF5 m
    ${CMAKE_DL_LIBS})

set(folders core formula geometry neighbour io engine model state analysis output forces integrators collisions lattice coupling
    ensemble grid photons simulation api sweep)
include(cmake/opengl.cmake)
if(CAROM_WITH_OPENGL)
    list(APPEND folders viz)
    target_link_libraries(carom_flags INTERFACE PkgConfig::DRAWING)
endif()
list(TRANSFORM folders APPEND "/*.c" OUTPUT_VARIABLE c_patterns)
list(TRANSFORM folders APPEND "/*.cu" OUTPUT_VARIABLE cuda_patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${c_patterns})
list(FILTER sources EXCLUDE REGEX "(comm_mpi|predict_simd|/runtime/[^/]+)\\.c$")
if(CAROM_WITH_CUDA)
    file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS ${cuda_patterns})
    list(FILTER cuda_sources EXCLUDE REGEX "/runtime/[^/]+$")
    list(FILTER sources EXCLUDE REGEX "gpu_stub\\.c$")
endif()
include(cmake/sbml.cmake)
include(cmake/xml.cmake)
if(CAROM_WITH_OPENGL)
    list(FILTER sources EXCLUDE REGEX "image_stub\\.c$")
endif()
# Events must give the same bits on every processor.
file(GLOB_RECURSE exact_sources collisions/*.c collisions/*.cu)
set_source_files_properties(${exact_sources} PROPERTIES COMPILE_OPTIONS
    "$<IF:$<COMPILE_LANGUAGE:CUDA>,--fmad=false,-ffp-contract=off>")
add_library(carom_objects OBJECT ${sources} ${cuda_sources})
target_link_libraries(carom_objects PRIVATE carom_flags)
carom_embed_runtime_files(carom_objects)
set_source_files_properties(core/library.c PROPERTIES
    COMPILE_DEFINITIONS CAROM_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")

# The CPU's kernels are compiled a second time, and chosen at run time: see core/device/simd.h.
add_library(carom_avx2 OBJECT neighbour/search_cpu.c
    integrators/methods/step_cpu.c forces/coulomb/mesh_cpu.c forces/magnetic/coils_cpu.c
    lattice/bulk_cpu.c lattice/boundary/boundary_cpu.c lattice/sparse/step_cpu.c lattice/phases/step_cpu.c
    lattice/moving/step_cpu.c
    lattice/scalars/transport_cpu.c collisions/serial/predict_simd.c photons/transport_cpu.c)
target_link_libraries(carom_avx2 PRIVATE carom_flags)
target_compile_definitions(carom_avx2 PRIVATE CAROM_AVX2_VARIANT)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(carom_avx2 PRIVATE -mavx2 -mfma -mpopcnt)
endif()
set(objects $<TARGET_OBJECTS:carom_objects> $<TARGET_OBJECTS:carom_avx2>)

include(cmake/library.cmake)
include(cmake/mpi.cmake)
include(cmake/programs.cmake)

if(CAROM_WITH_OPENGL)
    carom_embed(carom_objects ${CAROM_FONT} FONT)
    file(GLOB shaders CONFIGURE_DEPENDS viz/shaders/*.glsl)
    foreach(shader IN LISTS shaders)
        cmake_path(GET shader STEM stem)
        string(TOUPPER ${stem}_SHADER name)
        carom_embed(carom_objects ${shader} ${name})
    endforeach()
endif()

add_executable(carom_example examples/melt.c)
target_link_libraries(carom_example PRIVATE carom carom_warnings)

include(cmake/python.cmake)
if(NOT SKBUILD)
    include(cmake/install.cmake)
endif()

if(CAROM_FUZZ)
    foreach(target IN ITEMS fuzz_particles fuzz_stl fuzz_scene fuzz_formula)
        add_executable(${target} tests/fuzz/${target}.c)
        target_link_libraries(${target} PRIVATE carom_internal -fsanitize=fuzzer)
    endforeach()
endif()

if(CAROM_TESTS)
    add_executable(write_reference tools/write_reference.c)
    target_link_libraries(write_reference PRIVATE carom carom_flags)
    enable_testing()
    add_subdirectory(tests)
endif()
