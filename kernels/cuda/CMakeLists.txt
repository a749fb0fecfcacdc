# Planning and code generation need no CUDA, and are built and tested everywhere.
add_library(equipde_cuda_planning STATIC buffer_plan.cpp ghost_source.cpp sweep_source.cpp tiling.cpp)
target_link_libraries(equipde_cuda_planning PUBLIC equipde_kernels PRIVATE fmt::fmt)

if(NOT EQUIPDE_HAS_CUDA)
  add_library(equipde_cuda STATIC no_gpu.cpp)
  return()
endif()

# The headers that generated kernels include are built into the program.
set(device_headers
  kernels/curve_table.hpp
  kernels/host_device.hpp
  kernels/pointwise.hpp
  kernels/random.hpp
  kernels/reflection.hpp
  kernels/cuda/cells.cuh
  kernels/cuda/pass.hpp
  kernels/cuda/row_sums.cuh
  kernels/cuda/shared_memory.cuh
  kernels/cuda/sweep.cuh
  kernels/cuda/tile.cuh
)
foreach(header IN LISTS device_headers)
  file(READ ${PROJECT_SOURCE_DIR}/${header} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
  string(APPEND header_names "\"${header}\", ")
  string(APPEND header_texts "R\"header(${text})header\",\n")
endforeach()
file(CONFIGURE OUTPUT embedded_headers.hpp @ONLY CONTENT [[
#include <array>
inline constexpr std::array embedded_header_names{@header_names@};
inline constexpr std::array embedded_header_texts{@header_texts@};
]])

# The runtime is linked statically and NVRTC is loaded on demand, so the program starts without CUDA.
add_library(equipde_cuda STATIC gpu.cpp nvrtc_compiler.cpp sweeper.cpp)
target_include_directories(equipde_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(equipde_cuda PUBLIC equipde_cuda_planning PRIVATE CUDA::cudart_static fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(equipde_cuda PRIVATE
  EQUIPDE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}"
  EQUIPDE_NVRTC="libnvrtc.so.${CUDAToolkit_VERSION_MAJOR}"
)
