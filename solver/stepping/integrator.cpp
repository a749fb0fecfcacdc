#include "solver/stepping/integrator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "data/error.hpp"

namespace equipde {
namespace {

constexpr double round_off = 1e-9;

/// A run has stalled if this many steps were this much shorter than earlier ones, and leave this many to go.
constexpr std::int64_t stall_steps = 10000;
constexpr double stall_shortening = 1e-4;
constexpr double stall_steps_left = 1e8;

/// Three significant digits, rounded down so that the printed step is stable.
double rounded_down(double step) {
  const double unit = std::pow(10, std::floor(std::log10(step * (1 + round_off))) - 2);
  return std::floor(step * (1 + round_off) / unit) * unit;
}

}  // namespace

std::unique_ptr<Integrator> make_explicit_steps(Engine& engine, const Timing& timing) {
  const bool is_fixed = timing.scheme == Scheme::euler || engine.system.has_noise();
  return (is_fixed ? make_fixed_steps : make_adaptive_steps)(engine, timing);
}

std::vector<Expr> unknowns_of(const System& system) {
  std::vector<Expr> unknowns(system.size());
  for (int f = 0; f < system.size(); ++f) unknowns[f] = system.tree->slot(f);
  return unknowns;
}

double steps_to_cover(double interval, double longest) {
  return std::max(1.0, std::ceil(interval / longest * (1 - 1e-12) - round_off));
}

void check_step(const Engine& engine, const Timing& timing, double stable_step) {
  const double end = timing.frames.back();
  if (!(end / stable_step <= most_steps)) {
    throw InputError(
        engine.system.equations.front().rate.where,
        fmt::format(
            "on this grid, stable steps are at most {:.3g} long, so t = {:g} is more than {:g} steps away",
            stable_step, end, most_steps));
  }
  if (!timing.dt) return;
  const auto& [dt, where] = *timing.dt;
  if (dt > stable_step * (1 + round_off)) {
    throw InputError(
        where, fmt::format(
                   "dt = {:g} is unstable for operator \"{}\" on this grid; use at most {:.3g}, or remove dt",
                   dt, engine.op.name, rounded_down(stable_step)));
  }
  if (end / dt > most_steps)
    throw InputError(
        where, fmt::format("dt = {:g} needs more than {:g} steps to reach t = {:g}", dt, most_steps, end));
}

void diverge(const Engine& engine, int unknown, double time) {
  while (const std::optional<int> lower = engine.system.equations[unknown].derivative_of) unknown = *lower;
  engine.diverge(unknown, time);
}

bool StallWatch::has_stalled(const Engine& engine) {
  const std::int64_t steps = engine.statistics.steps + engine.statistics.rejected_steps;
  if (steps > last_steps_)
    longest_stride_ = std::max(longest_stride_, (engine.time - last_time_) / (steps - last_steps_));
  last_time_ = engine.time;
  last_steps_ = steps;

  const double slow_stride =
      std::min(stall_shortening * longest_stride_, (end_ - engine.time) / stall_steps_left);
  if (engine.time - slow_since_time_ >= stall_steps * slow_stride) {
    slow_since_time_ = engine.time;
    slow_since_steps_ = steps;
  }
  return steps - slow_since_steps_ > stall_steps;
}

}  // namespace equipde
