target_sources(equipde_models PRIVATE tensor_run.cpp tensor_system.cpp)
