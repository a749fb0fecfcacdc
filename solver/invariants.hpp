// The five differential invariants of a given field.
#pragma once

#include <array>
#include <string_view>

#include "data/field.hpp"
#include "solver/device.hpp"
#include "solver/operator.hpp"

namespace equipde {

inline constexpr std::array<std::string_view, 5> invariant_names{"u", "grad_sq", "lap", "grad_hess_grad",
                                                                 "hess_sq"};

struct InvariantOptions {
  double spacing = 1;
  bool periodic = false;  ///< Otherwise the field is extrapolated past its edges, exactly for quadratics.
  Precision precision = Precision::f64;
  Device device = Device::automatic;
};

/// In the order of `invariant_names`.
[[nodiscard]] std::array<Field, 5> invariants(const Field& field, const Operator& op,
                                              const InvariantOptions& options);

}  // namespace equipde
