target_sources(equipde_models PRIVATE optimizer.cpp tensors.cpp)
