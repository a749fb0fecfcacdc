equipde_add_test(kernels_tests
  SOURCES
    curve_test.cpp
    stencil_test.cpp
  LIBRARIES equipde_kernels
)

equipde_add_emulated_test(cuda_emulation_tests SOURCES cuda_emulation_test.cu)

# One suite, run on every sweeper.
add_library(sweeper_conformance OBJECT
  pointwise_conformance.cpp
  sweeper_conformance.cpp
  ../support/reference_sweeper.cpp
  ../support/sample_programs.cpp
  ../support/sweep_trial.cpp
)
target_link_libraries(sweeper_conformance PUBLIC equipde_kernels GTest::gmock)
target_compile_options(sweeper_conformance PRIVATE -O1)

equipde_add_test(sweeper_tests
  SOURCES cpu_sweeper_test.cpp cuda_tiling_test.cpp
  LIBRARIES sweeper_conformance equipde_cuda_planning hwy::hwy OpenMP::OpenMP_CXX
)

equipde_add_emulated_test(emulated_sweeper_tests
  SOURCES
    emulated_sweeper_test.cpp
    ../support/emulated_compiler.cpp
    ${PROJECT_SOURCE_DIR}/kernels/cuda/gpu.cpp
    ${PROJECT_SOURCE_DIR}/kernels/cuda/sweeper.cpp
  LIBRARIES sweeper_conformance equipde_cuda_planning
)
foreach(sanitizer asan tsan)
  # The tests compile about fifty kernels, and parsing <cmath> would take a third of each one's time.
  set(compiler ${CMAKE_CXX_COMPILER} -std=c++20 -Og -g1 -ffp-contract=off -fPIC ${EQUIPDE_SANITIZE_${sanitizer}})
  set(prelude ${CMAKE_CURRENT_BINARY_DIR}/kernel_prelude_${sanitizer}.hpp)
  file(CONFIGURE OUTPUT ${prelude} CONTENT "#include <cmath>\n")
  add_custom_command(OUTPUT ${prelude}.gch COMMAND ${compiler} -x c++-header ${prelude} -o ${prelude}.gch
    DEPENDS ${prelude} VERBATIM)
  target_sources(emulated_sweeper_tests_${sanitizer} PRIVATE ${prelude}.gch)
  string(JOIN " " command ${compiler} -shared -include '${prelude}' -I'${PROJECT_SOURCE_DIR}')
  target_compile_definitions(emulated_sweeper_tests_${sanitizer} PRIVATE EQUIPDE_EMULATED_COMPILER="${command}")
endforeach()

if(EQUIPDE_HAS_CUDA)
  equipde_add_test(cuda_sweeper_tests
    SOURCES gpu_sweeper_test.cpp nvrtc_test.cpp
    LIBRARIES sweeper_conformance equipde_cuda
  )
  equipde_add_to_gpu_bundle(cuda_sweeper_tests)
endif()

equipde_add_test(layer_kernel_tests
  SOURCES convolution_test.cpp lifting_test.cpp
  LIBRARIES equipde_kernels hwy::hwy OpenMP::OpenMP_CXX
)
set(cuda_layer_tests convolution_cuda_test.cpp lifting_cuda_test.cpp)
equipde_add_emulated_test(emulated_layer_tests
  SOURCES
    ${cuda_layer_tests}
    ${PROJECT_SOURCE_DIR}/kernels/cuda/group_convolution.cu
    ${PROJECT_SOURCE_DIR}/kernels/cuda/lifting.cu
  LIBRARIES equipde_kernels
)
if(EQUIPDE_HAS_CUDA)
  equipde_add_test(cuda_layer_tests
    SOURCES ${cuda_layer_tests}
    LIBRARIES equipde_cuda_layers equipde_kernels CUDA::cudart_static
  )
  equipde_add_to_gpu_bundle(cuda_layer_tests)
endif()
