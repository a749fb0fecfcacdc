find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
find_package(tomlplusplus REQUIRED)

add_library(equipde_data STATIC
  error.cpp
  hdf5.cpp
  input_file.cpp
  model_file.cpp
  output_file.cpp
  run_file.cpp
  setting_values.cpp
  settings.cpp
)
target_link_libraries(equipde_data PUBLIC fmt::fmt PRIVATE hdf5::hdf5_hl hdf5::hdf5 tomlplusplus::tomlplusplus)
