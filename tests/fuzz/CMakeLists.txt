# The formula code is compiled again here, with the coverage that steers libFuzzer.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/solver/expressions/*.cpp
  ${PROJECT_SOURCE_DIR}/solver/equations/*.cpp ${PROJECT_SOURCE_DIR}/solver/engine/lowering.cpp)
add_executable(formula_fuzzer formula_fuzzer.cpp ${sources})
target_compile_options(formula_fuzzer PRIVATE -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_link_options(formula_fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_libraries(formula_fuzzer PRIVATE equipde_solver OpenMP::OpenMP_CXX Eigen3::Eigen)
