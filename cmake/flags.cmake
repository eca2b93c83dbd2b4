# Defines carom_warnings, and carom_flags: how all of Carom's own code is compiled and linked.
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Asserts stay on in releases: none is in a hot loop.
set(CMAKE_C_FLAGS_RELEASE -O3)
set(CMAKE_CXX_FLAGS_RELEASE -O2)

add_library(carom_warnings INTERFACE)
target_compile_options(carom_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Wdouble-promotion>"
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wno-missing-field-initializers;-Wno-format-truncation>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(CAROM_STRICT)
    target_compile_options(carom_warnings INTERFACE
        $<$<COMPILE_LANGUAGE:C,CXX>:-Werror> "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()
if(CAROM_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    target_compile_options(carom_warnings INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${sanitizers};-g;-O2>")
    target_link_options(carom_warnings INTERFACE ${sanitizers})
endif()
if(CAROM_FUZZ)
    target_compile_options(carom_warnings INTERFACE -fsanitize=fuzzer-no-link -O1 -w)
endif()

add_library(carom_flags INTERFACE)
target_link_libraries(carom_flags INTERFACE carom_warnings)
target_include_directories(carom_flags INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(carom_flags INTERFACE
    $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE> CAROM_VERSION="${PROJECT_VERSION}"
    $<$<BOOL:${CAROM_DOUBLE}>:CAROM_DOUBLE> $<$<BOOL:${CAROM_WITH_CUDA}>:CAROM_WITH_CUDA>)
# None of these lets the compiler reorder a sum or assume that values are finite.
target_compile_options(carom_flags INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:-fno-math-errno;-fno-trapping-math;-ffp-contract=fast>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--ftz=true>")
# The library never lets a program replace its functions, so they may be inlined.
target_compile_options(carom_flags INTERFACE $<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition>)
# For the profilers. The assembler of CUDA 11.8 crashes with it on Hopper.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12)
    target_compile_options(carom_flags INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
endif()
if(CAROM_WITH_CUDA)
    target_link_libraries(carom_flags INTERFACE CUDA::cudart_static)
endif()
