target_sources(equipde_models PRIVATE gauss_newton.cpp loss.cpp network.cpp stencil_family.cpp training.cpp)
