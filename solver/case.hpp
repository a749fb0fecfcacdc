// A problem to solve, as a case file states it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "kernels/grid.hpp"

namespace equipde {

/// A value with the place it came from ("plate.toml:14"), for messages.
template <class T>
struct Located {
  T value;
  std::string where;
};

/// An expression's text; a number is written out in full.
using Formula = Located<std::string>;

struct Parameter {
  std::string name;
  Formula formula;
};

struct Wall {
  enum class Kind : std::uint8_t { value, gradient };  ///< The gradient is the outward normal derivative.

  Kind kind = Kind::gradient;
  Formula formula{"0", ""};
};

struct Unknown {
  std::string name;
  Formula equation;
  Formula initial;
  std::optional<Formula> exact;
  PerSide<Wall> walls;  ///< Ignored on a periodic axis.
};

enum class Scheme : std::uint8_t { automatic, euler };

struct Timing {
  std::vector<double> frames;  ///< Positive and ascending; the run ends at the last.
  Scheme scheme = Scheme::automatic;
  double tolerance = 1e-5;
  std::optional<Located<double>> dt;
};

struct Case {
  std::string text;              ///< TOML that reproduces this case, overrides included.
  std::filesystem::path folder;  ///< Files are found relative to this.
  Grid grid;
  std::vector<Parameter> parameters;
  std::vector<Unknown> unknowns;
  Timing time;
  Located<std::string> operator_name{"learned", ""};
  Precision precision = Precision::f64;
  std::int64_t seed = 0;
};

}  // namespace equipde
