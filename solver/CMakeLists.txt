find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)

include(${PROJECT_SOURCE_DIR}/cmake/embed_models.cmake)
equipde_embed_models(${CMAKE_CURRENT_BINARY_DIR}/builtin_models.cpp learned learned-3x3)

add_library(equipde_solver STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/builtin_models.cpp
  accuracy.cpp
  bernstein.cpp
  case_file.cpp
  case_grid.cpp
  certificate.cpp
  classical_stencils.cpp
  comparison.cpp
  comparison_files.cpp
  device.cpp
  direction_dependence.cpp
  operator.cpp
  operator_file.cpp
  solve.cpp
)
target_link_libraries(equipde_solver PUBLIC equipde_kernels equipde_data PRIVATE equipde_cuda Eigen3::Eigen ZLIB::ZLIB)
