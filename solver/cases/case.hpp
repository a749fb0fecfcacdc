// A problem to solve, as a case file states it.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "data/field_file.hpp"
#include "data/formats/csv_points.hpp"
#include "kernels/grid.hpp"
#include "solver/cases/field_view.hpp"
#include "solver/expressions/formula.hpp"

namespace equipde {

/// A formula, or a file with one value for each cell; `read_cells` in case_grid.hpp reads that.
struct FormulaOrFile : Formula {
  std::optional<FieldSource> file;  ///< If there is one, the formula's text is empty.
  std::optional<FieldView> array;   ///< Stands in for the file.
};

struct Parameter {
  std::string name;
  FormulaOrFile formula;
};

struct Wall {
  /// The gradient is the outward normal derivative, and the flux is what enters.
  enum class Kind : std::uint8_t { value, gradient, flux };

  Kind kind = Kind::gradient;
  Formula formula{"0", ""};
  /// For a component of a vector: whether the formula gives the whole vector, or `sign` times this component.
  bool is_vector = false;
  double sign = 1;
  std::optional<Formula> region;  ///< Where on the boundary it applies, if not everywhere.
  std::vector<Wall> others;       ///< For the rest; the first that applies counts.

  [[nodiscard]] bool is_named() const { return !formula.where.empty(); }
};

/// Keeps an unknown at `value` in the cells where `region` is not zero.
struct Hold {
  Formula region;
  Formula value;
};

/// A function of one number, given by points.
struct Table {
  struct File {
    std::filesystem::path path;
    std::optional<CsvColumn> x;
    std::optional<CsvColumn> y;
  };

  std::string name;
  std::string where;
  std::vector<std::array<double, 2>> points;  ///< If there are any, they stand in for the file.
  std::optional<File> file;
};

/// A scalar field that the run saves. The two components of a vector follow each other, and their formulas
/// give the whole vector.
struct Unknown {
  struct Component {
    std::string vector;  ///< Its name.
    Axis axis;
  };

  std::string name;
  Formula equation;
  FormulaOrFile initial;
  std::optional<Formula> exact;
  PerSide<Wall> walls;  ///< Ignored on a periodic axis.
  Wall edge;            ///< Of the case's `domain`.
  /// Element i is the time derivative of order i + 1 (`initial_t`, `initial_tt`, ...). The last is one that
  /// the case gives; the others are 0 unless given.
  std::vector<FormulaOrFile> initial_derivatives;
  std::vector<Hold> holds;   ///< Where they overlap, the last one counts.
  bool is_positive = false;  ///< Declared never to be negative; `pinn` keeps it so.
  bool is_defined = false;   ///< Its equation is "NAME = ...", and it has no initial state.
  std::optional<Component> component;
  std::string units;
};

/// A point of the grid's rectangle, walls included, at which every unknown is recorded.
struct Probe {
  std::string name;
  double x = 0;
  double y = 0;
  std::string where;
};

/// What enters a field through a boundary.
struct Flow {
  enum class Through : std::uint8_t { wall, edge, holds };

  Located<std::string> field;
  Through through = Through::wall;
  Side side = Side::left;
};

/// A recorded integral: of the formula over the domain, or of a flow's flux times the formula over its
/// boundary.
struct Integral {
  std::string name;
  Formula formula;
  std::optional<Flow> flow;
};

enum class Scheme : std::uint8_t { automatic, euler };

struct Timing {
  std::vector<double> frames;  ///< Positive and ascending; the run ends at the last.
  Scheme scheme = Scheme::automatic;
  double tolerance = 1e-5;
  std::optional<Located<double>> dt;
  std::optional<double> steady;  ///< The run ends once the relative rate of change is below this.
};

/// How `pinn` trains. What is left out is chosen to suit the case.
struct PinnOptions {
  enum class Network : std::uint8_t { group, plain, augmented, symmetrized };
  enum class Constraint : std::uint8_t { hard, penalty };

  /// The values of one field that training covers.
  struct Range {
    std::string field;
    double low = 0;
    double high = 0;
  };

  Network network = Network::group;
  std::optional<int> channels;
  std::optional<int> layers;
  std::optional<std::int64_t> steps;
  std::optional<double> seconds;  ///< Of processor time, in place of `steps`.
  Constraint walls = Constraint::hard;
  Constraint initial = Constraint::hard;
  Constraint conservation = Constraint::hard;
  Constraint positivity = Constraint::hard;
  double penalty_weight = 1;
  std::vector<Range> ranges;
  std::optional<double> tolerance;  ///< Of the check on each step of a rollout.
};

struct Case {
  std::string text;              ///< TOML that reproduces this case, overrides included.
  std::filesystem::path folder;  ///< Files are found relative to this.
  Grid grid;
  bool is_axisymmetric = false;   ///< Whether x is the radius of a body of revolution, and y its axis.
  std::optional<Formula> domain;  ///< The cells where it is zero are left out.
  std::vector<Parameter> parameters;
  std::vector<Table> tables;
  std::vector<Unknown> unknowns;
  Timing time;
  Located<std::string> operator_name{"learned", ""};
  Precision precision = Precision::f64;
  std::int64_t seed = 0;
  std::vector<Probe> probes;
  std::vector<Integral> integrals;
  PinnOptions pinn;
  std::string length_units;
  std::string time_units;
};

}  // namespace equipde
