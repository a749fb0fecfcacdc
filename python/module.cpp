// equipde._core: the library's entry points, for the package's Python functions to call.
#include <nanobind/nanobind.h>

#include "data/error.hpp"
#include "models/library.hpp"

namespace nb = nanobind;

NB_MODULE(_core, module) {
  using namespace equipde;
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  module.attr("version") = EQUIPDE_VERSION;
  module.def("load_models", [] { static_cast<void>(load_models()); });
}
