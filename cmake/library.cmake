# libequipde: kernels/, data/ and solver/ in one shared library, for the program, the models, Python and C++ users.

add_library(equipde_library SHARED
  $<TARGET_OBJECTS:equipde_kernels> $<TARGET_OBJECTS:equipde_data> $<TARGET_OBJECTS:equipde_solver>)
set_target_properties(equipde_library PROPERTIES OUTPUT_NAME equipde LINKER_LANGUAGE CXX BUILD_RPATH $ORIGIN)
target_link_libraries(equipde_library PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE equipde_solver)
target_link_options(equipde_library PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions LINKER:-z,defs)
