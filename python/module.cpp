// equipde._core: the library's entry points, for the package's Python functions to call. _core.pyi has their
// signatures.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <omp.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "data/error.hpp"
#include "data/formats/field_reader.hpp"
#include "data/settings/settings.hpp"
#include "models/library.hpp"
#include "python/job.hpp"
#include "solver/analysis/comparison_files.hpp"
#include "solver/case_file.hpp"
#include "solver/case_grid.hpp"
#include "solver/cases/case_pinn.hpp"
#include "solver/cases/case_units.hpp"
#include "solver/invariants.hpp"
#include "solver/solve.hpp"

namespace equipde::python {
namespace {

namespace nb = nanobind;
using Path = std::filesystem::path;

template <class T>
using Plane = nb::ndarray<T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Axes = std::array<std::pair<std::string, std::vector<double>>, 2>;  ///< Names and coordinates.
using Arrays = std::map<std::string, std::pair<Plane<const double>, Axes>>;

std::array<AxisLabels, 2> labels_of(const Axes& axes) {
  return {{{axes[0].first, axes[0].second}, {axes[1].first, axes[1].second}}};
}

FieldView view_of(const Plane<const double>& plane) {
  return {static_cast<int>(plane.shape(1)), static_cast<int>(plane.shape(0)), {plane.data(), plane.size()}};
}

/// A case, with the arrays that it reads.
struct BoundCase {
  /// The text is read from `file` unless it is given.
  BoundCase(const Path& file, const std::optional<std::string>& text,
            const std::vector<std::string>& overrides, Arrays named_arrays)
      : problem(text ? parse_case(*text, file, overrides) : read_case(file, overrides)),
        file(file),
        arrays(std::move(named_arrays)) {
    std::map<std::string, FieldView> views;
    std::map<std::string, std::array<AxisLabels, 2>> axes;
    for (const auto& [name, array] : arrays) {
      views.emplace(name, view_of(array.first));
      axes.emplace(name, labels_of(array.second));
    }
    bind_arrays(problem, views, axes);
  }

  Case problem;
  Path file;
  Arrays arrays;
};

nb::object to_python(const Json& summary) {
  return nb::module_::import_("json").attr("loads")(
      summary.dump(-1, ' ', false, Json::error_handler_t::replace));
}

/// A NumPy array that takes over `buffer`, a vector or a smart pointer, without a copy.
template <class Buffer>
nb::object to_numpy(Buffer buffer, std::initializer_list<std::size_t> shape) {
  auto* kept = new Buffer(std::move(buffer));
  const nb::capsule owner(kept, [](void* address) noexcept { delete static_cast<Buffer*>(address); });
  auto* values = &(*kept)[0];
  return nb::ndarray<nb::numpy, std::remove_pointer_t<decltype(values)>>(values, shape, owner).cast();
}

nb::object to_numpy(std::vector<double> values) {
  const std::size_t size = values.size();
  values.resize(std::max<std::size_t>(size, 1));  // An empty array needs an address too.
  return to_numpy(std::move(values), {size});
}

nb::dict solve_in_memory(const BoundCase& given, const Job& job) {
  Solution solution;
  job.run([&](const Progress& progress) { solution = solve(given.problem, {job.device, progress}); });

  const nb::dict fields;
  for (const FieldFrames& field : solution.fields) {
    fields[field.name.c_str()] = std::visit(
        [&](const auto& values) {
          return to_numpy(values, {solution.times.size(), solution.y.size(), solution.x.size()});
        },
        field.values);
  }
  const nb::dict series;
  series["t"] = to_numpy(std::move(solution.series_times));
  for (Series& one : solution.series) series[one.name.c_str()] = to_numpy(std::move(one.values));

  const nb::dict run;
  run["time"] = to_numpy(std::move(solution.times));
  run["y"] = to_numpy(std::move(solution.y));
  run["x"] = to_numpy(std::move(solution.x));
  run["fields"] = fields;
  run["series"] = series;
  run["units"] = units_by_dataset(given.problem);
  run["summary"] = to_python(solution.summary);
  return run;
}

nb::object solve_into(const BoundCase& given, const Path& output, bool overwrite, bool resume,
                      const Job& job) {
  Json summary;
  job.run([&](const Progress& progress) {
    summary = solve_to_file(
        given.problem, {.path = output, .overwrite = overwrite, .resume = resume, .case_file = given.file},
        {job.device, progress});
  });
  return to_python(summary);
}

Path compare_into(const BoundCase& given, const Path& output, const std::vector<std::string>& operators,
                  std::optional<double> roundness, bool overwrite, const Job& job) {
  ComparisonFiles files(output, given.problem, given.file, roundness.has_value(), overwrite);
  job.run([&](const Progress& progress) {
    const Comparison comparison =
        compare(given.problem, {operators, roundness, job.device}, [&](double done, std::string_view label) {
          progress.report(done, label);
          if (progress.should_stop()) throw Interrupted("interrupted; nothing was written");
        });
    files.write_table(comparison);
    files.draw_pictures(comparison, given.problem);
  });
  return files.table_path();
}

/// A copy indexed [y, x], with both ascending.
nb::object upright(const Plane<const double>& plane, const Axes& axes) {
  const FieldReader reader(
      FieldSource("array"),
      std::make_unique<MemoryArray>(plane.shape(0), plane.shape(1), view_of(plane).values, labels_of(axes)));
  static_cast<void>(reader.even_spacing());
  Field field = reader.read_all();
  return to_numpy(std::move(field.values),
                  {static_cast<std::size_t>(field.ny), static_cast<std::size_t>(field.nx)});
}

void fill_invariants(const Plane<const double>& field, const std::array<Plane<double>, 4>& results,
                     double spacing, const std::string& operator_name, bool periodic, Precision precision,
                     const Job& job) {
  std::array<std::span<double>, 4> spans;
  std::ranges::transform(results, spans.begin(),
                         [](auto& plane) { return std::span(plane.data(), plane.size()); });
  job.run([&](const Progress& /*progress*/) {
    write_invariants(view_of(field), load_operator(operator_name), {spacing, periodic, precision, job.device},
                     spans);
  });
}

nb::object train_on_polynomials(const Path& output, const std::string& model,
                                const std::optional<std::string>& preset, std::optional<int> radius,
                                std::optional<std::int64_t> steps, std::int64_t seed, bool overwrite,
                                bool resume, const Job& job) {
  Json summary;
  job.run([&](const Progress& progress) {
    summary = load_models().train({.model = model,
                                   .preset = preset,
                                   .radius = radius,
                                   .steps = steps,
                                   .seed = seed,
                                   .device = job.device,
                                   .output = output,
                                   .overwrite = overwrite,
                                   .resume = resume,
                                   .progress = progress});
  });
  return to_python(summary);
}

nb::object train_on_case(const BoundCase& given, const Path& output, std::int64_t seed, bool overwrite,
                         const Job& job) {
  Json summary;
  job.run([&](const Progress& progress) {
    OutputFile claim(output, overwrite, pinn_input_files(given.problem, given.file));
    summary = load_models().train_pinn(given.problem, seed, std::move(claim), job.device, progress);
  });
  return to_python(summary);
}

/// Whether using the operator will load LibTorch.
bool is_network(const std::string& name, const Path& folder) {
  if (std::ranges::count(builtin_operator_names(), name) > 0) return false;
  try {
    return !std::holds_alternative<StencilsAlone>(load_operator(name, folder).model);
  } catch (const InputError&) {
    return false;  // Its user reports the fault, in context.
  }
}

}  // namespace

NB_MODULE(_core, module) {
  using namespace nb::literals;
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  const nb::exception<Diverged> diverged(module, "Diverged", PyExc_ArithmeticError);
  // Messages quote files, whose bytes need not be UTF-8. PyErr_Format replaces those that are not.
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const InputError& error) {
          PyErr_Format(static_cast<PyObject*>(type), "%s", error.what());
        }
      },
      input_error.ptr());
  input_error.attr("__module__") = diverged.attr("__module__") = "equipde";
  module.attr("version") = EQUIPDE_VERSION;
  module.attr("invariant_names") = invariant_names;

  nb::enum_<Device>(module, "Device")
      .value("auto", Device::automatic)
      .value("cpu", Device::cpu)
      .value("cuda", Device::cuda);
  nb::enum_<Precision>(module, "Precision").value("f32", Precision::f32).value("f64", Precision::f64);
  nb::class_<Job>(module, "Job")
      .def(nb::init<Device, int, nb::object>(), "device"_a, "threads"_a, "on_progress"_a.none());
  nb::class_<BoundCase>(module, "Case")
      .def(
          nb::init<const Path&, const std::optional<std::string>&, const std::vector<std::string>&, Arrays>())
      .def("has_network", [](const BoundCase& given) {
        return is_network(given.problem.operator_name.value, given.problem.folder);
      });

  module.def("solve", solve_in_memory);
  module.def("solve_to_file", solve_into);
  module.def("compare", compare_into);
  module.def("upright", upright);
  module.def("fill_invariants", fill_invariants);
  module.def("train", train_on_polynomials);
  module.def("train_pinn", train_on_case);
  module.def("is_network", [](const std::string& name) { return is_network(name, {}); });
  module.def("load_models", [] { static_cast<void>(load_models()); });
  module.def("inline_toml", [](const std::string& document) {
    return inline_toml(std::get<Setting::Table>(parse_settings(document, "overrides").value).entries.at(0));
  });
  module.def("end_threads", [] { omp_pause_resource_all(omp_pause_soft); });
}

}  // namespace equipde::python
