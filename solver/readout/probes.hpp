// The value of an unknown at a point between the cells' centres.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "solver/cases/case.hpp"

namespace equipde {

/// A wall, or the edge of the domain, at the present time.
struct ProbedBoundary {
  Wall::Kind kind = Wall::Kind::gradient;
  /// The value or the outward gradient at (x, y), where the unknown is `u`. Empty for zero.
  std::function<double(double x, double y, double u)> data;
  bool is_known = true;  ///< Otherwise the unknown is extrapolated to it.
};

/// An unknown with its surroundings.
struct ProbedField {
  Grid grid;
  std::function<void(int first_row, std::span<double> values)> read_rows;
  PerSide<ProbedBoundary> walls;
  ProbedBoundary edge;
  std::function<bool(double x, double y)> is_in_domain;                 ///< Empty without a mask.
  std::function<std::optional<double>(double x, double y)> held_value;  ///< Empty without held regions.
  std::function<double(double x, double y)> conductivity;  ///< The k of div_grad(k, u); empty without one.
};

/// Fourth order on smooth data, up to and on the walls; at least second order within three cells of a mask or
/// a held region. It does not interpolate across an edge or a jump in material, nor overshoot at a jump in
/// the data. Throws InputError if the point is outside the domain.
[[nodiscard]] double interpolate(const ProbedField& field, const Probe& point);

}  // namespace equipde
