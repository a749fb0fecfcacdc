find_package(Eigen3 REQUIRED NO_MODULE)

add_library(equipde_kernels STATIC
  cpu/combine_rows.cpp
  cpu/fusion/fused_kernel.cpp
  cpu/level_plan.cpp
  cpu/lookup_rows.cpp
  cpu/pointwise_rows.cpp
  cpu/row_interpreter.cpp
  cpu/schedule.cpp
  cpu/sweeper.cpp
  cpu/tile_runner.cpp
  cpu/tiling.cpp
  curve.cpp
  prefilter.cpp
  program.cpp
  stencil.cpp
)
target_link_libraries(equipde_kernels PRIVATE hwy::hwy OpenMP::OpenMP_CXX fmt::fmt Eigen3::Eigen)
target_compile_options(equipde_kernels PRIVATE -Werror=switch)  # A new operation must be handled everywhere.

if(XBYAK_INCLUDE_DIR)
  target_include_directories(equipde_kernels SYSTEM PRIVATE ${XBYAK_INCLUDE_DIR})
  target_sources(equipde_kernels PRIVATE cpu/fusion/assembler.cpp)
else()
  target_sources(equipde_kernels PRIVATE cpu/fusion/no_assembler.cpp)
endif()

# Highway builds AVX-512, AVX2, NEON and a baseline. Scalable vectors cannot be kept in arrays.
target_compile_definitions(equipde_kernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
set_source_files_properties(cpu/pointwise_rows.cpp PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")
# These kernels are unrolled by hand; -O3 only doubles their size.
set_source_files_properties(cpu/combine_rows.cpp PROPERTIES COMPILE_OPTIONS "-O2")
set_source_files_properties(prefilter.cpp PROPERTIES COMPILE_OPTIONS "-O1")

add_subdirectory(cuda)
include(layers.cmake)
