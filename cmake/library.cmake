# libequipde: kernels/, data/ and solver/ in one shared library, for the models library, Python and C++ users.

set(EQUIPDE_LIBRARY_OBJECTS
  $<TARGET_OBJECTS:equipde_kernels> $<TARGET_OBJECTS:equipde_data> $<TARGET_OBJECTS:equipde_solver>)

add_library(equipde_library SHARED ${EQUIPDE_LIBRARY_OBJECTS})
set_target_properties(equipde_library PROPERTIES OUTPUT_NAME equipde LINKER_LANGUAGE CXX BUILD_RPATH $ORIGIN)
target_link_libraries(equipde_library PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE equipde_solver)
target_link_options(equipde_library PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions LINKER:-z,defs)

# equipde_embed_library(PROGRAM): the program holds the library's code itself, so that it starts sooner. It takes
# the library's soname too, so that the models library binds to it and the process has one HDF5.
function(equipde_embed_library program)
  target_sources(${program} PRIVATE ${EQUIPDE_LIBRARY_OBJECTS})
  target_link_libraries(${program} PRIVATE equipde_solver nlohmann_json::nlohmann_json)
  target_link_options(${program} PRIVATE LINKER:--exclude-libs,ALL LINKER:-soname,libequipde.so)
  set_target_properties(${program} PROPERTIES ENABLE_EXPORTS ON BUILD_RPATH $ORIGIN/../lib)
endfunction()
