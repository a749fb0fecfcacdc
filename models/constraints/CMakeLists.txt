target_sources(equipde_models PRIVATE bounds.cpp integrals.cpp masks.cpp monotone.cpp symmetry.cpp)
