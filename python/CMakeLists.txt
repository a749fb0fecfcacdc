# The package, importable from build/python. Its Python sources are links, so that an edit needs no build.

set(package ${CMAKE_CURRENT_BINARY_DIR}/equipde)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} equipde/*.py equipde/*.pyi equipde/py.typed)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${CMAKE_CURRENT_BINARY_DIR}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${package}/examples SYMBOLIC)

nanobind_add_module(equipde_python NB_SUPPRESS_WARNINGS job.cpp module.cpp)
set_target_properties(equipde_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(equipde_python PRIVATE equipde_library OpenMP::OpenMP_CXX)
target_compile_definitions(equipde_python PRIVATE EQUIPDE_VERSION="${PROJECT_VERSION}")
if(EQUIPDE_MODELS)
  add_dependencies(equipde_python equipde_models)
endif()
