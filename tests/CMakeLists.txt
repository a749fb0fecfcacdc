find_package(GTest REQUIRED)
include(GoogleTest)

# equipde_add_test(NAME SOURCES ... LIBRARIES ...): one GoogleTest program. Suites named Slow* are left to
# `make test-full`.
function(equipde_add_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock_main)
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  target_compile_definitions(${name} PRIVATE EQUIPDE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120 NO_PRETTY_VALUES)
endfunction()

include(support/cuda_tests.cmake)

add_subdirectory(cli)
add_subdirectory(data)
add_subdirectory(kernels)
add_subdirectory(models)
add_subdirectory(solver)
if(EQUIPDE_HAS_PYTHON AND EQUIPDE_MODELS)
  add_subdirectory(python)
endif()
if(EQUIPDE_FUZZ)
  add_subdirectory(fuzz)
endif()

if(EQUIPDE_HAS_CUDA AND EQUIPDE_MODELS)
  add_subdirectory(gpu_bundle)  # Last, since it collects the test programs.
endif()
