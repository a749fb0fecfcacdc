equipde_add_test(cli_tests
  SOURCES
    arguments_test.cpp
    compare_test.cpp
    inspect_test.cpp
    invariants_test.cpp
    program.cpp
    resume_test.cpp
    roundness_test.cpp
    series_test.cpp
    solve_test.cpp
    summary_test.cpp
  LIBRARIES equipde_library hdf5::hdf5_hl hdf5::hdf5
)
add_dependencies(cli_tests equipde)
target_compile_definitions(cli_tests PRIVATE EQUIPDE_PROGRAM="$<TARGET_FILE:equipde>")
if(EQUIPDE_MODELS)
  target_sources(cli_tests PRIVATE train_test.cpp)
endif()
target_compile_options(cli_tests PRIVATE -O0)  # They only wait for the program.
