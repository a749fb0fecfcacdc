# Finds LibTorch in a torch wheel and defines torch::torch, and EQUIPDE_TORCH_HAS_CUDA. Torch's own CMake package
# is avoided because it needs a CUDA toolkit and overrides the project's CUDA settings. This file is also installed,
# for programs that use the layers.

set(EQUIPDE_TORCH_MINIMUM 2.11)
set(EQUIPDE_TORCH_DIR "" CACHE PATH "The folder with LibTorch's include/ and lib/ (default: ask Python)")

function(equipde_torch_version folder result)
  set(header ${folder}/include/torch/headeronly/version.h)
  set(${result} 0 PARENT_SCOPE)
  if(EXISTS ${header})
    file(STRINGS ${header} lines REGEX "^#define TORCH_VERSION_(MAJOR|MINOR) ")
    string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
    list(JOIN numbers . version)
    set(${result} ${version} PARENT_SCOPE)
  endif()
endfunction()

set(torch_candidates ${EQUIPDE_TORCH_DIR})
if(NOT torch_candidates)
  foreach(python ${Python_EXECUTABLE} python3 ${PROJECT_SOURCE_DIR}/.deps/torch/bin/python)
    execute_process(
      COMMAND ${python} -c "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
      OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    list(APPEND torch_candidates ${folder})
  endforeach()
endif()

foreach(folder IN LISTS torch_candidates)
  equipde_torch_version(${folder} torch_version)
  if(torch_version VERSION_GREATER_EQUAL EQUIPDE_TORCH_MINIMUM)
    set(torch_root ${folder})
    break()
  endif()
endforeach()
if(NOT torch_root)
  message(FATAL_ERROR "Training needs torch ${EQUIPDE_TORCH_MINIMUM} or newer. Install it with pip, "
    "name its folder with -DEQUIPDE_TORCH_DIR, or build without training with -DEQUIPDE_MODELS=OFF.")
endif()

# Torch bundles another fmt, which must not hide the one that the project links.
find_path(EQUIPDE_FMT_INCLUDE_DIR fmt/core.h REQUIRED)
set(own_headers ${PROJECT_BINARY_DIR}/before_torch)
file(MAKE_DIRECTORY ${own_headers})
file(CREATE_LINK ${EQUIPDE_FMT_INCLUDE_DIR}/fmt ${own_headers}/fmt SYMBOLIC)

add_library(torch::torch INTERFACE IMPORTED GLOBAL)
target_include_directories(torch::torch INTERFACE
  ${own_headers} ${torch_root}/include ${torch_root}/include/torch/csrc/api/include)
# Plain flags, because CMake would warn that the wheel's libgomp hides the compiler's. They share a soname, so
# a process loads only one.
target_link_libraries(torch::torch INTERFACE -L${torch_root}/lib -ltorch_cpu -lc10)
if(NOT SKBUILD)  # A wheel is built against a torch that pip then deletes; the package finds the installed one.
  target_link_libraries(torch::torch INTERFACE -Wl,-rpath,${torch_root}/lib)
endif()

set(EQUIPDE_TORCH_HAS_CUDA OFF)
if(EQUIPDE_HAS_CUDA AND EXISTS ${torch_root}/lib/libtorch_cuda.so)
  set(EQUIPDE_TORCH_HAS_CUDA ON)
  # Nothing names a symbol of libtorch_cuda: loading it is what registers its kernels.
  target_link_libraries(torch::torch INTERFACE -lc10_cuda -Wl,--push-state,--no-as-needed,-ltorch_cuda,--pop-state)
endif()
message(STATUS "LibTorch ${torch_version}: ${torch_root} (CUDA: ${EQUIPDE_TORCH_HAS_CUDA})")
