# Every test here runs on the CPU, but for those that bring a CUDA sweeper of their own.
set(through_cuda engine/cuda_simulation_test.cpp)
set(through_emulation engine/cuda_traffic_test.cpp)
set(through_nvrtc engine/nvrtc_examples_test.cpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(REMOVE_ITEM sources ${through_cuda} ${through_emulation} ${through_nvrtc})
equipde_add_test(solver_tests SOURCES ${sources} LIBRARIES equipde_library OpenMP::OpenMP_CXX)

# The emulated program's own CUDA sweeper takes the place of the solver's.
target_sources(emulated_sweeper_tests_asan PRIVATE ${through_cuda} ${through_emulation})
target_link_libraries(emulated_sweeper_tests_asan PRIVATE equipde_solver fmt::fmt)
if(EQUIPDE_HAS_CUDA)
  target_sources(cuda_sweeper_tests PRIVATE ${through_cuda})
  target_link_libraries(cuda_sweeper_tests PRIVATE equipde_solver fmt::fmt)
  equipde_add_test(nvrtc_examples_tests SOURCES ${through_nvrtc} LIBRARIES equipde_solver equipde_cuda)
endif()
