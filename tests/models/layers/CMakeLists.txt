equipde_add_models_test(layers_tests
  definition_test.cpp
  equivariance_test.cpp
  group_convolution_test.cpp
  layers_test.cpp
  lifting_test.cpp
)
