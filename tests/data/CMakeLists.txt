file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
equipde_add_test(data_tests SOURCES ${sources} LIBRARIES equipde_data)
target_link_options(data_tests PRIVATE LINKER:--wrap=pwrite,--wrap=fdatasync)  # run_file_test.cpp watches every write.
