# `gpu-bundle`: build/gpu-bundle/ and its tarball, for a machine that has only a GPU, CUDA and torch.

add_executable(run_difference run_difference.cpp)
target_link_libraries(run_difference PRIVATE equipde_data fmt::fmt)

get_property(tests GLOBAL PROPERTY EQUIPDE_GPU_TESTS)
list(TRANSFORM tests REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE test_files)

add_custom_target(gpu-bundle
  COMMAND ${CMAKE_COMMAND}
    -D "SOURCE=${PROJECT_SOURCE_DIR}"
    -D "BUNDLE=${PROJECT_BINARY_DIR}/gpu-bundle"
    -D "STRIP=${CMAKE_STRIP}"
    -D "PROGRAMS=$<TARGET_FILE:equipde>;$<TARGET_FILE:gpu_sweep>;$<TARGET_FILE:gpu_layers>;$<TARGET_FILE:run_difference>"
    -D "TESTS=${test_files}"
    -D "MODELS=$<TARGET_FILE:equipde_models>"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/pack.cmake
  DEPENDS equipde equipde_models gpu_layers gpu_sweep run_difference ${tests}
  VERBATIM
)
