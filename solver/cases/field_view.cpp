#include "solver/cases/field_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/error.hpp"

namespace equipde {

void FieldView::require_finite(const std::string& where) const {
  if (values.empty()) throw InputError(where, "the array has no cells");
  const auto fault = std::ranges::find_if_not(values, [](double value) { return std::isfinite(value); });
  if (fault == values.end()) return;
  const auto cell = fault - values.begin();
  throw InputError(where,
                   fmt::format("element [{}, {}] is {}; all must be finite", cell / nx, cell % nx, *fault));
}

}  // namespace equipde
