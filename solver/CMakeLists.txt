find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)

include(${PROJECT_SOURCE_DIR}/cmake/embed_models.cmake)
file(GLOB builtin_models CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/models/builtin ${PROJECT_SOURCE_DIR}/models/builtin/*.h5)
list(TRANSFORM builtin_models REPLACE "\\.h5$" "")
list(SORT builtin_models)
equipde_embed_models(${CMAKE_CURRENT_BINARY_DIR}/builtin_models.cpp ${builtin_models})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/mpi_link\\.cpp$")
add_library(equipde_solver STATIC ${CMAKE_CURRENT_BINARY_DIR}/builtin_models.cpp ${sources})
target_link_libraries(equipde_solver
  PUBLIC equipde_kernels equipde_data nlohmann_json::nlohmann_json
  PRIVATE OpenMP::OpenMP_CXX equipde_cuda Eigen3::Eigen ZLIB::ZLIB ${CMAKE_DL_LIBS})
set_source_files_properties(engine/archive.cpp PROPERTIES COMPILE_DEFINITIONS EQUIPDE_VERSION="${PROJECT_VERSION}")

# Loaded only under mpirun, so that a single process never pays for MPI.
option(EQUIPDE_MPI "Build the link to MPI when that is found" ON)
if(EQUIPDE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(EQUIPDE_MPI AND MPI_FOUND)
  add_library(equipde_mpi MODULE devices/mpi_link.cpp)
  target_link_libraries(equipde_mpi PRIVATE MPI::MPI_CXX)
endif()
