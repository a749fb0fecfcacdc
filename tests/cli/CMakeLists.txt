find_package(HDF5 REQUIRED COMPONENTS C HL)  # To check run files without our own wrapper.

equipde_add_test(cli_tests
  SOURCES
    arguments_test.cpp
    compare_test.cpp
    inspect_test.cpp
    invariants_test.cpp
    program.cpp
    solve_test.cpp
  LIBRARIES equipde_solver hdf5::hdf5_hl hdf5::hdf5 nlohmann_json::nlohmann_json
)
add_dependencies(cli_tests equipde)
target_compile_definitions(cli_tests PRIVATE EQUIPDE_PROGRAM="$<TARGET_FILE:equipde>")
if(EQUIPDE_MODELS)
  target_sources(cli_tests PRIVATE train_test.cpp)
endif()
