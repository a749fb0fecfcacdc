// Solves one case with several operators and measures each against a reference solution at the end time.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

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
  Field values;
};

/// Each operator solves the case twice: as it is stated, and again with so tight a tolerance that what is
/// left of the error is the operator's own.
struct FieldScore {
  ErrorNorms error;        ///< The stated run against the reference.
  ErrorNorms space_error;  ///< The tight run against the reference.
  ErrorNorms time_error;   ///< The stated run against the tight run. It includes round-off.
  Field space_error_map;
  double direction_dependence = 0;  ///< Of the operator's Laplacian, on the reference.
};

struct OperatorScore {
  std::string name;  ///< As the user gave it.
  std::string identity;
  std::string failure;  ///< Why it was refused or diverged. If this is set, what follows is not.
  Device device = Device::cpu;
  Statistics statistics;  ///< Of the stated run.
  std::vector<FieldScore> fields;
};

struct Comparison {
  double tight_tolerance = 0;
  std::vector<Reference> references;  ///< One for each unknown.
  std::vector<OperatorScore> operators;
};

/// Is given the share of all runs that is done, and the name of the present one.
using ComparisonProgress = std::function<void(double, std::string_view)>;

/// Model files in `operators` are relative to the working folder. An operator that fails does not stop the
/// others; if all do, the first one's InputError or Diverged is thrown, as is the reference's.
[[nodiscard]] Comparison compare(const Case& problem, std::span<const std::string> operators,
                                 Device device = Device::automatic,
                                 const ComparisonProgress& on_progress = {});

}  // namespace equipde
