if(NOT EQUIPDE_MODELS)
  return()
endif()

add_library(equipde_models SHARED library.cpp training.cpp)
target_link_libraries(equipde_models PUBLIC equipde_library PRIVATE OpenMP::OpenMP_CXX)
equipde_use_torch(equipde_models)

add_subdirectory(compact)
add_subdirectory(constraints)
add_subdirectory(layers)
add_subdirectory(learning)
add_subdirectory(networks)
add_subdirectory(pinn)
