if(NOT EQUIPDE_MODELS)
  return()
endif()

equipde_add_test(models_tests
  SOURCES
    compact_network_test.cpp
    lifting_test.cpp
    training_test.cpp
  LIBRARIES equipde_models equipde_models_loader torch::torch
)
equipde_add_to_gpu_bundle(models_tests)
