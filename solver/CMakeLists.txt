add_library(equipde_solver STATIC
  device.cpp
)
target_link_libraries(equipde_solver PUBLIC equipde_kernels equipde_data)
