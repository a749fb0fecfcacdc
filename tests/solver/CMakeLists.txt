equipde_add_test(solver_tests
  SOURCES
    case_file_test.cpp
    certificate_test.cpp
    device_test.cpp
    direction_dependence_test.cpp
    operator_test.cpp
  LIBRARIES equipde_solver
)
