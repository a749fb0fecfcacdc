#include "solver/stepping/range_guard.hpp"

#include <algorithm>
#include <cmath>

#include "solver/expressions/calculus.hpp"

namespace equipde {
namespace {

/// How far past the data's range a step may go, as a share of the range. The 3x3 operator gets more room, so
/// that it can go on from wherever the wide one stopped.
constexpr double wide_slack = 5e-7;
constexpr double monotone_room = 1.8;

/// In units of 1 / spectral radius: beside a jump a field overshoots at once, by about 1e-2 of its range per
/// unit, and the jump is smooth after about 20.
constexpr double slowest_ringing = 3e-4;
constexpr double ringing_onset = 0.1;
constexpr double ringing_time = 24;

double slack(const FieldScale& scale, bool has_room) {
  return (has_room ? monotone_room : 1) * std::max(wide_slack * scale.range, scale.round_off);
}

bool has_nonlinear_source(Expr rate) {
  return std::ranges::any_of(partials(rate), [&](const auto& leaf) {
    const auto& [id, partial] = leaf;
    return (*rate.tree)[id].kind == Node::Kind::slot && partial.depends(on_slots) &&
           partial.node().nesting == 0;
  });
}

/// The value at which a convective or radiating wall lets no heat through, by Newton's method from `guess`;
/// none if it varies along the wall or in time.
std::optional<double> ambient_of(Expr gradient, Expr u, double guess) {
  const std::map<NodeId, Expr> slopes = partials(gradient);
  if (!slopes.contains(u.id)) return std::nullopt;
  const Expr correction = gradient / slopes.at(u.id);
  for (int iteration = 0; iteration < 100; ++iteration) {
    const std::optional<double> change =
        substituted(correction, {{u.id, u.tree->constant(guess)}}).constant();
    if (!change || !std::isfinite(*change)) break;
    guess -= *change;
    if (std::abs(*change) <= 1e-12 * std::abs(guess)) return guess;
  }
  return std::nullopt;
}

}  // namespace

RangeGuard::RangeGuard(const Engine& engine) : engine_(engine), watches_(engine.system.size()) {
  for (int f = 0; f < engine.system.size(); ++f) {
    const Equation& equation = engine.system.equations[f];
    if (!equation.diffusion || equation.rate.value.depends(on_whole_planes)) continue;
    const Extent& initial = engine.initial_extents[f];
    watches_[f] = {true, true, equation.diffusion->is_forced, has_nonlinear_source(equation.rate.value),
                   initial};
    for (const WallCondition& wall : equation.walls) {
      if (const auto ambient = ambient_of(wall.data.value, engine.system.tree->slot(f), initial.high))
        watches_[f].data.include({*ambient, *ambient});
    }
  }
}

RangeGuard::Excess RangeGuard::excess(int unknown, const Extent& extent) const {
  const Watch& watch = watches_[unknown];
  Extent data = watch.data;
  data.include(engine_.imposed_values(unknown));
  return {watch.has_low ? data.low - extent.low : 0, watch.has_high ? extent.high - data.high : 0};
}

double RangeGuard::overshoot(std::span<const Extent> extents, std::span<const FieldScale> scales,
                             bool has_room) const {
  double worst = 0;
  for (int f = 0; f < std::ssize(watches_); ++f) {
    const auto [low, high] = excess(f, extents[f]);
    worst = std::max(worst, std::max(low, high) / slack(scales[f], has_room));
  }
  return worst;
}

bool RangeGuard::drop_broken(std::span<const Extent> extents, std::span<const FieldScale> scales,
                             bool has_room, std::span<const double> errors) {
  bool dropped = false;
  for (int f = 0; f < std::ssize(watches_); ++f) {
    if (!watches_[f].is_forced) continue;
    const double room = slack(scales[f], has_room) + (errors.empty() ? 0 : 2 * errors[f]);
    const auto [low, high] = excess(f, extents[f]);
    if (low > room) watches_[f].has_low = false;
    if (high > room) watches_[f].has_high = false;
    dropped = dropped || std::max(low, high) > room;
  }
  return dropped;
}

bool RangeGuard::release_reacting(std::span<const Extent> extents, std::span<const FieldScale> scales,
                                  double length) {
  bool released = false;
  for (int f = 0; f < std::ssize(watches_); ++f) {
    const auto [low, high] = excess(f, extents[f]);
    const double worst = std::max(low, high);
    if (!watches_[f].reacts || worst <= slack(scales[f], false)) continue;
    watches_[f].has_rung |= elapsed_ < ringing_onset && worst >= slowest_ringing * length * scales[f].range;
    if (!watches_[f].has_rung) {
      watches_[f] = {};
      released = true;
    }
  }
  return released;
}

void RangeGuard::note_step(double length) {
  elapsed_ += length;
  for (Watch& watch : watches_) {
    if (watch.reacts && elapsed_ > ringing_time) watch = {};
  }
}

}  // namespace equipde
