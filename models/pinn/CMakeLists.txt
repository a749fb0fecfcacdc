target_sources(equipde_models PRIVATE training.cpp)
