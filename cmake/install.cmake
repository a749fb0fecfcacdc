# What `cmake --install` and the wheel hold. Both find their own libraries by relative paths, so they can be moved.

if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR equipde/bin)
  set(CMAKE_INSTALL_LIBDIR equipde/lib)
  set(CMAKE_INSTALL_DATADIR .)
endif()
include(GNUInstallDirs)

set(binaries equipde)
foreach(library equipde_library equipde_models equipde_mpi)
  if(TARGET ${library})
    list(APPEND binaries ${library})
    add_dependencies(equipde ${library})  # Building the program is enough to install.
  endif()
endforeach()

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(${binaries} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(equipde PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
foreach(binary IN LISTS binaries)
  install(TARGETS ${binary} EXPORT ${binary} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endforeach()
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/equipde)
install(DIRECTORY models/builtin/ DESTINATION ${CMAKE_INSTALL_DATADIR}/equipde/models)

if(SKBUILD)
  set_target_properties(equipde_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  # Where pip puts the NVRTC that torch depends on: for CUDA 13 and later, and for CUDA 12.
  set_property(TARGET ${binaries} APPEND PROPERTY INSTALL_RPATH
    $ORIGIN/../../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib $ORIGIN/../../nvidia/cuda_nvrtc/lib)
  install(TARGETS equipde_python DESTINATION equipde)
  install(FILES python/_equipde_command.py DESTINATION .)
  return()
endif()

install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# find_package(equipde). Programs include <equipde/solver/solve.hpp>; the headers include "solver/cases/case.hpp".
include(${CMAKE_CURRENT_LIST_DIR}/public_headers.cmake)
foreach(header IN LISTS EQUIPDE_PUBLIC_HEADERS)
  get_filename_component(folder ${header} DIRECTORY)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/equipde/${folder})
endforeach()
target_include_directories(equipde_library INTERFACE
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/equipde>)
target_compile_features(equipde_library INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/equipde)
set_target_properties(equipde_library PROPERTIES EXPORT_NAME equipde)
install(EXPORT equipde_library NAMESPACE equipde:: DESTINATION ${package_folder})
if(EQUIPDE_MODELS)
  set_target_properties(equipde_models PROPERTIES EXPORT_NAME models)
  install(EXPORT equipde_models NAMESPACE equipde:: DESTINATION ${package_folder})
  install(FILES cmake/find_torch.cmake DESTINATION ${package_folder})
endif()

include(CMakePackageConfigHelpers)
configure_file(cmake/equipde-config.cmake.in equipde-config.cmake @ONLY)
write_basic_package_version_file(equipde-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/equipde-config.cmake ${PROJECT_BINARY_DIR}/equipde-config-version.cmake
  DESTINATION ${package_folder})
