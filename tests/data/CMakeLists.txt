equipde_add_test(data_tests
  SOURCES
    run_file_test.cpp
  LIBRARIES equipde_data
)
