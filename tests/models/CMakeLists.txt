if(NOT EQUIPDE_MODELS)
  return()
endif()

# equipde_add_models_test(NAME SOURCE...): a test program that uses the models library and LibTorch.
function(equipde_add_models_test name)
  equipde_add_test(${name} SOURCES ${ARGN} LIBRARIES equipde_models)
  equipde_use_torch(${name})
  equipde_add_to_gpu_bundle(${name})
endfunction()

add_subdirectory(compact)
add_subdirectory(constraints)
add_subdirectory(layers)
add_subdirectory(learning)
add_subdirectory(networks)
add_subdirectory(pinn)
add_subdirectory(tensors)
