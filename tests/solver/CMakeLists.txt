equipde_add_test(solver_tests
  SOURCES
    case_file_test.cpp
    certificate_test.cpp
    device_test.cpp
    direction_dependence_test.cpp
    invariants_properties_test.cpp
    operator_test.cpp
    probes_test.cpp
  LIBRARIES equipde_library
)

# The emulated program's own CUDA sweeper takes the place of the solver's.
target_sources(emulated_sweeper_tests_asan PRIVATE cuda_simulation_test.cpp)
target_link_libraries(emulated_sweeper_tests_asan PRIVATE equipde_solver fmt::fmt)
if(EQUIPDE_HAS_CUDA)
  target_sources(cuda_sweeper_tests PRIVATE cuda_simulation_test.cpp)
  target_link_libraries(cuda_sweeper_tests PRIVATE equipde_solver fmt::fmt)
  equipde_add_test(nvrtc_examples_tests SOURCES nvrtc_examples_test.cpp LIBRARIES equipde_solver equipde_cuda)
endif()

equipde_add_test(simulation_tests
  SOURCES
    convection_test.cpp
    equations_test.cpp
    heat_test.cpp
    invariant_examples_test.cpp
    masks_test.cpp
    materials_test.cpp
    noisy_stepping_test.cpp
    parser_test.cpp
    pattern_examples_test.cpp
    range_guard_test.cpp
    snapshot_test.cpp
    steady_state_test.cpp
    stepping_test.cpp
    team_test.cpp
    waves_test.cpp
  LIBRARIES equipde_library OpenMP::OpenMP_CXX
)
