target_sources(equipde_models PRIVATE loader.cpp)
