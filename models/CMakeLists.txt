# Programs link the loader, which opens equipde_models only when a network is needed.
add_library(equipde_models_loader STATIC loader.cpp)
target_link_libraries(equipde_models_loader PUBLIC equipde_solver PRIVATE ${CMAKE_DL_LIBS})

if(NOT EQUIPDE_MODELS)
  return()
endif()

add_library(equipde_models SHARED
  compact_loss.cpp
  compact_network.cpp
  gauss_newton.cpp
  lifting.cpp
  stencil_family.cpp
  training.cpp
)
target_link_libraries(equipde_models PRIVATE equipde_kernels equipde_data torch::torch OpenMP::OpenMP_CXX)
# The arithmetic is in LibTorch and kernels/; more optimization here only lengthens the build.
target_compile_options(equipde_models PRIVATE -O1)
add_dependencies(equipde_models_loader equipde_models)

if(EQUIPDE_TORCH_HAS_CUDA)
  target_sources(equipde_models PRIVATE lifting_cuda.cpp)
  target_link_libraries(equipde_models PRIVATE equipde_cuda_lifting)
  target_include_directories(equipde_models SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()
