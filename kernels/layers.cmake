# The kernels of lifting and group convolution.

target_sources(equipde_kernels PRIVATE
  cpu/basis_responses.cpp
  cpu/group_convolution.cpp
  cpu/lifting.cpp
  cpu/small_product.cpp
  filter_basis.cpp
  spectral_plan.cpp
)

if(EQUIPDE_HAS_CUDA)
  # Only the models library links these.
  add_library(equipde_cuda_layers STATIC cuda/group_convolution.cu cuda/lifting.cu)
  target_compile_options(equipde_cuda_layers PRIVATE --expt-relaxed-constexpr)
  target_link_libraries(equipde_cuda_layers PRIVATE CUDA::cudart_static)
endif()
