# One test for each file.

set(pytest ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python EQUIPDE_BUILD=${PROJECT_BINARY_DIR}
  ${Python_EXECUTABLE} -m pytest)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME Python.${name} COMMAND ${pytest} -m "not slow" ${file})
endforeach()
