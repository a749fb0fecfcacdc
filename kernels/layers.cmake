# The kernels of lifting and group convolution.

target_sources(equipde_kernels PRIVATE
  cpu/lifting.cpp
  cpu/lifting_product.cpp
  filter_basis.cpp
)

if(EQUIPDE_HAS_CUDA)
  # Only the models library links these.
  add_library(equipde_cuda_layers STATIC cuda/lifting.cu)
  target_link_libraries(equipde_cuda_layers PRIVATE CUDA::cudart_static)
endif()
