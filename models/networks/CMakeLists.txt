target_sources(equipde_models PRIVATE loader.cpp network.cpp samples.cpp training.cpp)
