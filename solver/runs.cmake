# Recording and resuming runs.
target_sources(equipde_solver PRIVATE
  memory_run.cpp
  recorder.cpp
  team_run_file.cpp
  resuming.cpp
)
target_link_libraries(equipde_solver PUBLIC nlohmann_json::nlohmann_json)
