target_sources(equipde_models PRIVATE
  constants.cpp
  dense_convolution.cpp
  field_type.cpp
  functions.cpp
  group_convolution.cpp
  layers.cpp
  lifting.cpp
  python_operators.cpp
  regularization.cpp
  resampling.cpp
  trilinear.cpp
)

if(EQUIPDE_TORCH_HAS_CUDA)
  target_sources(equipde_models PRIVATE cuda_operators.cpp)
  target_link_libraries(equipde_models PRIVATE equipde_cuda_layers)
  target_include_directories(equipde_models SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
