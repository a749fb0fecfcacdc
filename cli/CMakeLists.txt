find_package(CLI11 REQUIRED)

add_executable(equipde
  arguments.cpp
  compare_command.cpp
  inspect_command.cpp
  invariants_command.cpp
  main.cpp
  pinn_command.cpp
  plot_command.cpp
  progress_bar.cpp
  signals.cpp
  solve_command.cpp
  train_command.cpp
)
target_link_libraries(equipde PRIVATE equipde_library CLI11::CLI11 OpenMP::OpenMP_CXX)
# Nothing here is hot, and CLI11 and nlohmann/json take twice as long to compile at -O3.
target_compile_options(equipde PRIVATE -O1)
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_DEFINITIONS EQUIPDE_VERSION="${PROJECT_VERSION}")
if(EQUIPDE_MODELS)
  add_dependencies(equipde equipde_models)
endif()
