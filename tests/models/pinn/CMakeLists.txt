equipde_add_models_test(pinn_tests step_test.cpp)

equipde_add_test(pinn_command_tests
  SOURCES command_test.cpp ../../cli/program.cpp
  LIBRARIES equipde_library nlohmann_json::nlohmann_json
)
add_dependencies(pinn_command_tests equipde equipde_models)
target_compile_definitions(pinn_command_tests PRIVATE EQUIPDE_PROGRAM="$<TARGET_FILE:equipde>")
target_compile_options(pinn_command_tests PRIVATE -O0)  # They only wait for the program.
