equipde_add_test(kernels_tests
  SOURCES
    stencil_test.cpp
  LIBRARIES equipde_kernels
)
