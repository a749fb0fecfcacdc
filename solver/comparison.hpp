// Solves one case with several operators and measures each against a reference solution at the end time.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "solver/analysis/roundness.hpp"
#include "solver/simulation.hpp"

namespace equipde {

/// An unknown without `exact` is solved with this operator on a grid this many times finer. The factor is
/// odd, so that every cell centre of the case is one of the finer grid's too.
inline constexpr std::string_view reference_operator = "fd8";
inline constexpr int reference_refinement = 3;

inline constexpr std::size_t max_compared_operators = 12;

struct Reference {
  std::string field;
  bool is_exact = false;
  Field values;  ///< NaN outside the domain, as are the other fields here.
};

/// Each operator solves the case twice: as it is stated, and again with so tight a tolerance that what is
/// left of the error is the operator's own.
struct FieldScore {
  ErrorNorms error;        ///< The stated run against the reference.
  ErrorNorms space_error;  ///< The tight run against the reference.
  ErrorNorms time_error;   ///< The stated run against the tight run. It includes round-off.
  Field space_error_map;
  double direction_dependence = 0;  ///< Of the operator's Laplacian, on the reference; NaN for a network.
};

struct OperatorScore {
  std::string name;  ///< As the user gave it.
  std::string identity;
  std::string failure;  ///< Why it was refused or diverged. If this is set, what follows is not.
  Device device = Device::cpu;
  Statistics statistics;  ///< Of the stated run.
  std::vector<FieldScore> fields;
  Field solution;  ///< Of the stated run's first unknown, if roundness is measured.
  std::optional<Contour> contour;
};

struct Comparison {
  double tight_tolerance = 0;
  bool is_steady = false;             ///< Whether every run ended at a steady state, each at its own time.
  std::vector<Reference> references;  ///< One for each unknown.
  std::vector<OperatorScore> operators;
  std::optional<double> contour_level;
  std::optional<Contour> reference_contour;  ///< Its out-of-roundness is the limit of the measurement.
};

struct ComparisonRequest {
  std::vector<std::string> operators;  ///< Model files are relative to the working folder.
  std::optional<double>
      contour_level;  ///< Asks for the roundness of the first unknown's contour at this value.
  Device device = Device::automatic;
};

/// Is given the share of all runs that is done, and the name of the present one.
using ComparisonProgress = std::function<void(double, std::string_view)>;

/// An operator that fails does not stop the others; if all do, the first one's InputError or Diverged is
/// thrown, as is the reference's. A case that has no reference to be measured against is refused.
[[nodiscard]] Comparison compare(const Case& problem, const ComparisonRequest& request,
                                 const ComparisonProgress& on_progress = {});

}  // namespace equipde
