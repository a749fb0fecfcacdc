include(${PROJECT_SOURCE_DIR}/cmake/hdf5.cmake)
find_package(tomlplusplus REQUIRED)
find_package(GIF 5.1 REQUIRED)
find_package(PNG REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)

add_library(equipde_data STATIC
  axis_ticks.cpp
  bitmap.cpp
  checked_text.cpp
  checkpoint_slots.cpp
  colour_map.cpp
  comparison_picture.cpp
  csv_table.cpp
  csv_text.cpp
  error.cpp
  field_csv.cpp
  field_file.cpp
  field_npy.cpp
  field_png.cpp
  gif_file.cpp
  gnuplot.cpp
  growing_file.cpp
  hdf5.cpp
  input_file.cpp
  invariants_file.cpp
  model_file.cpp
  ordered_writes.cpp
  output_file.cpp
  output_folder.cpp
  picture_page.cpp
  polynomial.cpp
  roundness_picture.cpp
  run_file.cpp
  run_page.cpp
  run_plot.cpp
  run_reader.cpp
  run_reduction.cpp
  setting_values.cpp
  settings.cpp
  unfinished.cpp
  vtk_file.cpp
)
target_link_libraries(equipde_data PUBLIC fmt::fmt PRIVATE equipde_hdf5 tomlplusplus::tomlplusplus)
target_include_directories(equipde_data PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(equipde_data PRIVATE GIF::GIF PNG::PNG ZLIB::ZLIB ${CSV_LIBRARY})
