# LibTorch for the project's own targets.

include(${CMAKE_CURRENT_LIST_DIR}/find_torch.cmake)

# Torch's headers take 15 s to parse, so they are compiled once. The arithmetic is in LibTorch and kernels/;
# more optimization would only lengthen the build.
file(CONFIGURE OUTPUT torch_headers.cpp CONTENT "")
add_library(equipde_torch_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/torch_headers.cpp)
target_link_libraries(equipde_torch_headers PRIVATE torch::torch OpenMP::OpenMP_CXX)
target_compile_options(equipde_torch_headers PRIVATE -O1)
target_precompile_headers(equipde_torch_headers PRIVATE
  <ATen/ATen.h> <torch/autograd.h> <torch/library.h> <torch/nn/module.h> <torch/nn/pimpl.h>)

# equipde_use_torch(TARGET): links LibTorch, with its headers precompiled.
function(equipde_use_torch target)
  target_link_libraries(${target} PRIVATE torch::torch OpenMP::OpenMP_CXX)
  target_compile_options(${target} PRIVATE -O1 -fPIC)
  target_precompile_headers(${target} REUSE_FROM equipde_torch_headers)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)  # -fPIE would not match.
endfunction()
