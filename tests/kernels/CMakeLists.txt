equipde_add_test(kernels_tests
  SOURCES
    stencil_test.cpp
  LIBRARIES equipde_kernels
)

equipde_add_emulated_test(cuda_emulation_tests SOURCES cuda_emulation_test.cu)
