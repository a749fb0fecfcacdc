// An engine's state as users see it: within the domain, and with held values up to date. Rows and cells
// are those of the block; sums and probes are of the whole grid.
#pragma once

#include <cstddef>
#include <span>

#include "solver/engine/engine.hpp"
#include "solver/readout/error_norms.hpp"

namespace equipde {

/// `cell` is y · nx + x.
[[nodiscard]] bool is_in_domain(const System& system, std::size_t cell);

/// Puts NaN in the cells outside the domain, for whole rows from `first_row` on.
void blank_outside(const System& system, int first_row, std::span<double> values);

/// A field at the engine's present time. Making one is collective.
class VisibleField {
 public:
  VisibleField(Engine& engine, System::Place place);

  void read_rows(int first_row, std::span<double> values) const;

  /// From a formula in x, y and t, within the domain.
  [[nodiscard]] ErrorNorms distance_from(Expr exact) const;

  /// Throws InputError if the point is outside the domain.
  [[nodiscard]] double probe(const Probe& point) const;

 private:
  [[nodiscard]] double interpolated(const Probe& point) const;

  Engine& engine_;
  System::Place place_;
  const SystemField& field_ = engine_.system.field_at(place_);
  Plane plane_;
};

}  // namespace equipde
