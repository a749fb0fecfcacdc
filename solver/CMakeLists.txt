find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)

include(${PROJECT_SOURCE_DIR}/cmake/embed_models.cmake)
file(GLOB builtin_models CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/models/builtin ${PROJECT_SOURCE_DIR}/models/builtin/*.h5)
list(TRANSFORM builtin_models REPLACE "\\.h5$" "")
list(SORT builtin_models)
equipde_embed_models(${CMAKE_CURRENT_BINARY_DIR}/builtin_models.cpp ${builtin_models})

add_library(equipde_solver STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/builtin_models.cpp
  accuracy.cpp
  adaptive_steps.cpp
  bernstein.cpp
  block.cpp
  block_sweeper.cpp
  calculus.cpp
  case_file.cpp
  case_grid.cpp
  case_pinn.cpp
  certificate.cpp
  chebyshev_stages.cpp
  classical_stencils.cpp
  comparison.cpp
  comparison_files.cpp
  device.cpp
  direction_dependence.cpp
  discretizer.cpp
  engine.cpp
  field_view.cpp
  fixed_steps.cpp
  flux_form.cpp
  growth_watch.cpp
  integrator.cpp
  invariants.cpp
  layout.cpp
  line_interpolation.cpp
  long_chebyshev_stages.cpp
  lowering.cpp
  materials.cpp
  network_calls.cpp
  network_steps.cpp
  operator.cpp
  operator_file.cpp
  padding.cpp
  parser.cpp
  plugins.cpp
  probe_fit.cpp
  probe_surroundings.cpp
  probes.cpp
  range_guard.cpp
  readout.cpp
  roundness.cpp
  sampler.cpp
  simulation.cpp
  solve.cpp
  snapshot.cpp
  spectrum.cpp
  steady_state.cpp
  stepper.cpp
  stiffness.cpp
  system.cpp
  system_reader.cpp
  team.cpp
  tree.cpp
  wall_response.cpp
  walls.cpp
  wave_stages.cpp
)
target_link_libraries(equipde_solver PUBLIC equipde_kernels equipde_data PRIVATE OpenMP::OpenMP_CXX equipde_cuda Eigen3::Eigen ZLIB::ZLIB ${CMAKE_DL_LIBS})
include(runs.cmake OPTIONAL)

# Loaded only under mpirun, so that a single process never pays for MPI.
option(EQUIPDE_MPI "Build the link to MPI when that is found" ON)
if(EQUIPDE_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()
if(EQUIPDE_MPI AND MPI_FOUND)
  add_library(equipde_mpi MODULE mpi_link.cpp)
  target_link_libraries(equipde_mpi PRIVATE MPI::MPI_CXX)
endif()
