# Finds the system libraries, and names all that are missing in one message.

set(missing_packages "")

# equipde_find(DEBIAN_PACKAGE NAME ARGUMENT...): find_package(NAME ARGUMENT...)
macro(equipde_find package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${package})
  endif()
endmacro()

equipde_find(libcli11-dev CLI11)
equipde_find(libeigen3-dev Eigen3 NO_MODULE)
equipde_find(libfmt-dev fmt)
equipde_find(libgif-dev GIF)
equipde_find(libhdf5-dev HDF5 1.10.7 COMPONENTS C HL)
equipde_find(libhwy-dev hwy)
equipde_find(libomp-dev OpenMP COMPONENTS CXX)  # g++ brings its own.
equipde_find(libpng-dev PNG)
equipde_find(libtomlplusplus-dev tomlplusplus)
equipde_find(nlohmann-json3-dev nlohmann_json)
equipde_find(zlib1g-dev ZLIB)
if(EQUIPDE_TESTS)
  equipde_find(libgmock-dev GTest)
endif()
find_path(CSV_INCLUDE_DIR csv.h)
if(NOT CSV_INCLUDE_DIR)
  list(APPEND missing_packages libcsv-dev)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h)
  if(NOT XBYAK_INCLUDE_DIR)
    list(APPEND missing_packages libxbyak-dev)
  endif()
endif()

if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "Some libraries are missing or too old. On Debian or Ubuntu, run:\n"
    "  sudo apt-get install ${missing_packages}\n"
    "Elsewhere, install their equivalents, and name any unusual prefix in CMAKE_PREFIX_PATH.")
endif()
