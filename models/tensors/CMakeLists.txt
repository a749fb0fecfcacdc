target_sources(equipde_models PRIVATE tensor_system.cpp)
