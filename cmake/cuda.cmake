# Enables CUDA when nvcc is found, and sets EQUIPDE_HAS_CUDA.

set(EQUIPDE_HAS_CUDA OFF)
if(EQUIPDE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # From the oldest that CUDA 13 knows. A GPU newer than these compiles the last one's PTX.
    set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "GPU architectures")
    enable_language(CUDA)
    # CMake before 3.25.2 does not know nvcc's C++20 flag.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA_STANDARD 20)
    find_package(CUDAToolkit REQUIRED)
    if(CUDAToolkit_VERSION VERSION_LESS 12.8)
      message(WARNING "CUDA ${CUDAToolkit_VERSION} cannot load kernels made at run time; 12.8 or newer is needed")
    else()
      set(EQUIPDE_HAS_CUDA ON)
    endif()
  endif()
endif()
message(STATUS "CUDA kernels: ${EQUIPDE_HAS_CUDA}")
