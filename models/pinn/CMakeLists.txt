target_sources(equipde_models PRIVATE
  assessment.cpp
  design.cpp
  loader.cpp
  modes.cpp
  network.cpp
  random_fields.cpp
  step.cpp
  stored.cpp
  trained_case.cpp
  training.cpp
  traits.cpp
)
