equipde_add_test(data_tests
  SOURCES
    field_file_test.cpp
    gnuplot_test.cpp
    hdf5_test.cpp
    output_file_test.cpp
    polynomial_test.cpp
    run_file_test.cpp
    settings_test.cpp
  LIBRARIES equipde_data
)
target_link_options(data_tests PRIVATE LINKER:--wrap=pwrite)  # run_file_test.cpp watches every write.
