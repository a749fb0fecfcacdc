add_library(equipde_data STATIC
  error.cpp
)
target_link_libraries(equipde_data PUBLIC fmt::fmt)
