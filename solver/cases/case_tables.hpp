// The [tables] section of a case file.
#pragma once

#include <memory>

#include "data/settings/settings.hpp"
#include "kernels/curve.hpp"
#include "solver/cases/case.hpp"

namespace equipde {

/// Both throw InputError. The first reads no file.
[[nodiscard]] Table read_table(Setting& entry, const std::filesystem::path& folder);
[[nodiscard]] std::shared_ptr<const Curve> read_curve(const Table& table);

/// That curve's knots, and then its values.
[[nodiscard]] std::vector<double> numbers_of(const Table& table);

}  // namespace equipde
