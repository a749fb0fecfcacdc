#include "solver/stepping/growth_watch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/error.hpp"
#include "solver/stepping/integrator.hpp"

namespace equipde {
namespace {

/// How far the network's solution may lie outside the other's range, as a share of all that this has spanned.
/// Waves and patterns need room for a lead in phase or growth.
constexpr double diffusion_slack = 0.05;
constexpr double other_slack = 0.5;
constexpr double roundings = 1000;

}  // namespace

GrowthWatch::GrowthWatch(const Engine& engine, int unknowns, Reference reference)
    : engine_(engine),
      reference_(std::move(reference)),
      seen_(engine.initial_extents.begin(), engine.initial_extents.begin() + unknowns),
      cells_(engine.setup.grid.cell_count()) {}

void GrowthWatch::check() {
  for (int f = 0; f < std::ssize(seen_); ++f) {
    const Extent expected = reference_(f, engine_.time);
    seen_[f].include(expected);
    seen_[f].include(engine_.imposed_values(f));
    engine_.sweeper->read_rows(engine_.fields[f], 0, cells_);
    const Extent actual = extent_of(cells_);

    const Equation& equation = engine_.system.equations[f];
    const bool is_diffusion = equation.diffusion && !equation.diffusion->is_forced;
    const double slack = (is_diffusion ? diffusion_slack : other_slack) * seen_[f].width() +
                         roundings * epsilon_of(engine_.setup.precision) * seen_[f].magnitude();
    if (actual.low >= expected.low - slack && actual.high <= expected.high + slack) continue;
    throw Diverged(fmt::format(
        R"(field "{}" grew under the network "{}" at t = {:.6g}: it spans {:.4g} to {:.4g}, )"
        "where finite differences give {:.4g} to {:.4g}",
        equation.name, engine_.op.name, engine_.time, actual.low, actual.high, expected.low, expected.high));
  }
}

}  // namespace equipde
