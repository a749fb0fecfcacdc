add_library(equipde_kernels STATIC
  program.cpp
  stencil.cpp
)
target_link_libraries(equipde_kernels PRIVATE hwy::hwy OpenMP::OpenMP_CXX fmt::fmt)
