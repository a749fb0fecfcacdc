# Defines equipde_hdf5. Programs get the static library where that links without network libraries: Debian's shared
# one loads curl and 27 more for a driver that is never used, which adds 7 ms to every start. Shared libraries get the
# shared one, since the static one is not position-independent.

option(EQUIPDE_STATIC_HDF5 "Link HDF5 statically where that is possible" ON)

add_library(equipde_hdf5 INTERFACE)
target_include_directories(equipde_hdf5 SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})

set(static_hdf5 ${HDF5_C_LIBRARY_hdf5_hl} ${HDF5_C_LIBRARY_hdf5})
list(TRANSFORM static_hdf5 REPLACE "\\.so$" ".a")
list(APPEND static_hdf5 ${HDF5_C_LIBRARY_sz} ZLIB::ZLIB ${CMAKE_DL_LIBS} m)
if(EQUIPDE_STATIC_HDF5)
  include(CheckCSourceCompiles)
  include(CMakePushCheckState)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS})
  set(CMAKE_REQUIRED_LIBRARIES ${static_hdf5})
  check_c_source_compiles([[
    #include <hdf5_hl.h>
    int main(void) { return H5DSis_scale(H5LTopen_file_image(0, 0, 0)); }
  ]] EQUIPDE_STATIC_HDF5_LINKS)
  cmake_pop_check_state()
endif()

if(EQUIPDE_STATIC_HDF5 AND EQUIPDE_STATIC_HDF5_LINKS)
  set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
  target_link_libraries(equipde_hdf5 INTERFACE
    "$<${is_program}:${static_hdf5}>" "$<$<NOT:${is_program}>:hdf5::hdf5_hl;hdf5::hdf5>")
else()
  target_link_libraries(equipde_hdf5 INTERFACE hdf5::hdf5_hl hdf5::hdf5)
endif()
