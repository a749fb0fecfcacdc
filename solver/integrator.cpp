#include "solver/integrator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "data/error.hpp"

namespace equipde {
namespace {

constexpr double round_off = 1e-9;

/// Three significant digits, rounded down so that the printed step is stable.
double rounded_down(double step) {
  const double unit = std::pow(10, std::floor(std::log10(step * (1 + round_off))) - 2);
  return std::floor(step * (1 + round_off) / unit) * unit;
}

}  // namespace

std::unique_ptr<Integrator> make_integrator(Engine& engine, const Timing& timing) {
  return (timing.scheme == Scheme::euler ? make_euler : make_chebyshev)(engine, timing);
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

}  // namespace equipde
