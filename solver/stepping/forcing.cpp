#include "solver/stepping/forcing.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <set>

namespace equipde {
namespace {

/// Bounds may allow what never happens, so each search has a limit. One switch takes about 100 of them.
constexpr int most_bounds = 1000;
constexpr int most_splits = 64;

std::vector<NodeId> roots_of(const System& system) {
  std::vector<NodeId> roots;
  for (const Expr formula : system.formulas()) roots.push_back(formula.id);
  for (const SystemField* field : system.with_ghosts()) {
    for (const WallCondition& wall : field->walls) roots.push_back(wall.data.value.id);
    for (const Located<Expr>& held : field->holds) roots.push_back(held.value.id);
  }
  return roots;
}

bool is_signal(const Node& node) { return (node.dependence & ~on_partial_functions) == on_arguments; }

}  // namespace

Forcing::Forcing(const System& system) {
  Tree& tree = *system.tree;
  const std::vector<NodeId> roots = roots_of(system);
  std::set<NodeId> used(roots.begin(), roots.end());
  for (const NodeId id : tree.below(roots)) {
    if (!is_signal(tree[id])) used.insert({tree[id].a, tree[id].b});
  }
  for (const NodeId id : used) {
    if (id >= 0 && is_signal(tree[id]) && tree[id].is_pointwise()) signals_.emplace_back(Expr{&tree, id});
  }
}

std::optional<Forcing::Switch> Forcing::first_switch(Interval span) {
  std::optional<Switch> first;
  for (Signal& signal : signals_) {
    int work_left = most_bounds;
    const std::optional<Switch> found = signal.first_switch(span, work_left);
    if (found && (!first || found->time < first->time)) first = found;
  }
  return first;
}

bool Forcing::is_straight(Interval span, double share, double horizon) {
  return std::ranges::all_of(signals_,
                             [&](Signal& signal) { return signal.is_straight(span, share, horizon); });
}

std::optional<Forcing::Switch> Forcing::Signal::first_switch(Interval span, int& work_left) {
  if (--work_left < 0) return std::nullopt;
  const Bounds bounds = over(span);
  if (!bounds.may_switch()) return std::nullopt;
  const double middle = span.middle();
  if (span.width() <= 1e-15 * span.high || !(span.low < middle && middle < span.high)) {
    if (branch_at(span.low) == branch_at(span.high)) return std::nullopt;
    return Switch{middle, bounds.may_jump};
  }
  if (const std::optional<Switch> early = first_switch({span.low, middle}, work_left)) return early;
  return first_switch({middle, span.high}, work_left);
}

template <class Visit>
void Forcing::Signal::search(Interval span, const Interval& known, Visit visit) {
  const auto excess = [&](Interval piece) {
    const Bounds bounds = over(piece);
    return std::max(known.low - bounds.low, bounds.high - known.high);
  };
  std::priority_queue<std::tuple<double, double, double>> pieces;
  pieces.emplace(INFINITY, span.low, span.high);
  for (int split = 0; split < most_splits && !pieces.empty(); ++split) {
    const Interval piece{std::get<1>(pieces.top()), std::get<2>(pieces.top())};
    pieces.pop();
    if (!(excess(piece) > 0)) continue;
    if (!visit(piece.middle())) return;
    for (const Interval half : {Interval{piece.low, piece.middle()}, Interval{piece.middle(), piece.high}}) {
      if (const double beyond = excess(half); beyond > 0) pieces.emplace(beyond, half.low, half.high);
    }
  }
}

Interval Forcing::Signal::range_up_to(double horizon) {
  if (std::exchange(horizon_, horizon) == horizon) return range_;
  range_ = {};
  Interval roughly;
  const auto include = [&](double time) {
    if (const double value = at(time); std::isfinite(value)) range_.include(value);
    roughly = range_.widened(range_.width() / 4);
    return true;
  };
  include(0);
  include(horizon);
  search({0, horizon}, roughly, include);
  return range_;
}

bool Forcing::Signal::is_straight(Interval span, double share, double horizon) {
  const double first = at(span.low);
  const double last = at(span.high);
  Interval ends = range_up_to(horizon);
  ends.include({std::min(first, last), std::max(first, last)});
  const double slack = share * ends.width() + 1e-12 * ends.magnitude();
  bool is_close = true;
  const auto check = [&](double time) {
    return is_close =
               !(std::abs(at(time) - std::lerp(first, last, (time - span.low) / span.width())) > slack);
  };
  // Beside the middle, where an odd function meets its chord.
  if (check(std::lerp(span.low, span.high, 0.4)))
    search(span, Interval{std::min(first, last), std::max(first, last)}.widened(slack), check);
  return is_close;
}

}  // namespace equipde
