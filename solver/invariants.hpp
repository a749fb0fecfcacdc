// The five differential invariants of a given field.
#pragma once

#include <array>
#include <string_view>

#include "solver/cases/field_view.hpp"
#include "solver/devices/device.hpp"
#include "solver/operator.hpp"

namespace equipde {

inline constexpr std::array<std::string_view, 5> invariant_names{"u", "grad_sq", "lap", "grad_hess_grad",
                                                                 "hess_sq"};

struct InvariantOptions {
  double spacing = 1;
  bool periodic = false;  ///< Otherwise the field is extrapolated past its edges, exactly for quadratics.
  Precision precision = Precision::f64;
  Device device = Device::automatic;
  std::string name = "field";  ///< For messages.
};

/// Writes the invariants after `u`, in the order of `invariant_names`, each of the field's size. Throws
/// InputError if the spacing is not positive, or the field or a result is not finite.
void write_invariants(FieldView field, const Operator& op, const InvariantOptions& options,
                      const std::array<std::span<double>, 4>& results);

/// The same, with `u`.
[[nodiscard]] std::array<Field, 5> invariants(Field field, const Operator& op,
                                              const InvariantOptions& options);

}  // namespace equipde
