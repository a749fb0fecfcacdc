# Test programs for CUDA code: emulated on the host under sanitizers, and shipped to a GPU in the bundle.

add_library(equipde_cuda_emulation SHARED
  ${CMAKE_CURRENT_LIST_DIR}/cuda_emulation.cpp
  ${CMAKE_CURRENT_LIST_DIR}/emulated_runtime.cpp
)
target_include_directories(equipde_cuda_emulation BEFORE PUBLIC ${CMAKE_CURRENT_LIST_DIR}/emulated_include)
target_link_libraries(equipde_cuda_emulation PRIVATE ${CMAKE_DL_LIBS})

set(EQUIPDE_SANITIZE_asan -fsanitize=address,undefined -fno-sanitize-recover=all)
set(EQUIPDE_SANITIZE_tsan -fsanitize=thread)

# Older sanitizer runtimes crash at start under the wide address randomization of newer kernels.
execute_process(COMMAND setarch -R true RESULT_VARIABLE setarch_failed OUTPUT_QUIET ERROR_QUIET)
if(NOT setarch_failed)
  set(EQUIPDE_SANITIZER_LAUNCHER setarch -R)
endif()

# equipde_add_emulated_test(NAME SOURCES ... LIBRARIES ...): the programs NAME_asan and NAME_tsan. The host
# compiler builds every source, .cu files too, and <cuda_runtime.h> is the emulated one. It needs no nvcc.
function(equipde_add_emulated_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  set(sources)
  foreach(source IN LISTS ARG_SOURCES)
    if(source MATCHES "\\.cu$")
      get_filename_component(path ${source} ABSOLUTE)
      get_filename_component(stem ${source} NAME)
      set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}_${stem}.cpp)
      file(CONFIGURE OUTPUT ${source} CONTENT "#include <cuda_runtime.h>\n#include \"${path}\"  // NOLINT\n")
    endif()
    list(APPEND sources ${source})
  endforeach()
  foreach(sanitizer asan tsan)
    set(target ${name}_${sanitizer})
    add_executable(${target} ${sources})
    target_link_libraries(${target} PRIVATE equipde_cuda_emulation ${ARG_LIBRARIES} GTest::gmock_main)
    target_compile_options(${target} PRIVATE -Og -g1 -Wno-unknown-pragmas ${EQUIPDE_SANITIZE_${sanitizer}})
    target_link_options(${target} PRIVATE ${EQUIPDE_SANITIZE_${sanitizer}})
    set_target_properties(${target} PROPERTIES CROSSCOMPILING_EMULATOR "${EQUIPDE_SANITIZER_LAUNCHER}")
    gtest_discover_tests(${target} TEST_SUFFIX .${sanitizer}
      DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES)
  endforeach()
endfunction()

# equipde_add_to_gpu_bundle(TARGET): ships a test program in the GPU bundle, which runs its tests whose full
# name contains "Gpu", also under compute-sanitizer. They should skip where there is no GPU.
function(equipde_add_to_gpu_bundle target)
  set_property(GLOBAL APPEND PROPERTY EQUIPDE_GPU_TESTS ${target})
endfunction()
