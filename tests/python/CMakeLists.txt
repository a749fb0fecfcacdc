# One test for each file, and one more if it has tests that are marked `slow`.

set(pytest ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python EQUIPDE_BUILD=${PROJECT_BINARY_DIR}
  CXX=${CMAKE_CXX_COMPILER} ${Python_EXECUTABLE} -m pytest)  # The same compiler lets wheels share the ccache.

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME_WE)
  file(READ ${file} text)
  if(NOT text MATCHES "pytestmark = pytest.mark.slow")
    add_test(NAME Python.${name} COMMAND ${pytest} -m "not slow" ${file})
  endif()
  if(text MATCHES "pytest.mark.slow")
    add_test(NAME SlowPython.${name} COMMAND ${pytest} -m slow ${file})
    set_tests_properties(SlowPython.${name} PROPERTIES TIMEOUT 7200)
  endif()
endforeach()
