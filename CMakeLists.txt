cmake_minimum_required(VERSION 3.22)
project(equipde VERSION 0.1.0 LANGUAGES C CXX)

option(EQUIPDE_CUDA "Build the CUDA kernels when nvcc is found" ON)
option(EQUIPDE_MODELS "Build the networks and training, which need LibTorch" ON)
option(EQUIPDE_TESTS "Build the tests" ON)

include(cmake/compiler.cmake)
include(cmake/cuda.cmake)
if(EQUIPDE_MODELS)
  include(cmake/torch.cmake)
endif()

find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_subdirectory(kernels)
add_subdirectory(data)
add_subdirectory(solver)
add_subdirectory(models)
add_subdirectory(cli)
add_subdirectory(bench)

if(EQUIPDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
