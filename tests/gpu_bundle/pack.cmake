# Copies the programs, and the shared libraries that a GPU machine lacks, into BUNDLE; strips and archives them.

set(size_limit_mib 64)
set(provided_by_the_machine
  "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so" "^lib(torch|c10|cuda|nvrtc)")

function(add_stripped folder)
  file(MAKE_DIRECTORY ${BUNDLE}/${folder})
  foreach(path IN LISTS ARGN)
    get_filename_component(name ${path} NAME)
    execute_process(COMMAND ${STRIP} --strip-unneeded -o ${BUNDLE}/${folder}/${name} ${path}
      COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endfunction()

file(GET_RUNTIME_DEPENDENCIES
  EXECUTABLES ${PROGRAMS} ${TESTS}
  MODULES ${MODELS}
  PRE_EXCLUDE_REGEXES ${provided_by_the_machine}
  POST_EXCLUDE_REGEXES "/torch/lib/"
  RESOLVED_DEPENDENCIES_VAR libraries
  CONFLICTING_DEPENDENCIES_PREFIX ignored
)

file(REMOVE_RECURSE ${BUNDLE})
add_stripped(bin ${PROGRAMS})
add_stripped(tests ${TESTS})
add_stripped(lib ${MODELS} ${libraries})
file(GLOB scripts ${CMAKE_CURRENT_LIST_DIR}/*.py)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/run.sh ${scripts} ${SOURCE}/examples DESTINATION ${BUNDLE})

file(GLOB_RECURSE contents ${BUNDLE}/*)
set(bytes 0)
foreach(path IN LISTS contents)
  file(SIZE ${path} size)
  math(EXPR bytes "${bytes} + ${size}")
endforeach()
math(EXPR mib "(${bytes} >> 20) + 1")
if(mib GREATER size_limit_mib)
  message(FATAL_ERROR "${BUNDLE} takes ${mib} MiB; the limit is ${size_limit_mib}")
endif()

get_filename_component(parent ${BUNDLE} DIRECTORY)
execute_process(COMMAND ${CMAKE_COMMAND} -E tar czf ${BUNDLE}.tar.gz ${BUNDLE}
  WORKING_DIRECTORY ${parent} COMMAND_ERROR_IS_FATAL ANY)
message(STATUS "Wrote ${BUNDLE} (${mib} MiB) and ${BUNDLE}.tar.gz")
