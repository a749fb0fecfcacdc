add_executable(gpu_sweep gpu_sweep.cpp)
target_link_libraries(gpu_sweep PRIVATE equipde_solver equipde_cuda)

add_subdirectory(speed)
if(EQUIPDE_MODELS)
  add_subdirectory(constraints)
  add_subdirectory(layers)
  add_subdirectory(pinn)
endif()
