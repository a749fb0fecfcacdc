#include "solver/equations/stiffness.hpp"

#include <algorithm>
#include <utility>

#include "solver/expressions/calculus.hpp"

namespace equipde {
namespace {

using Role = Sensitivity::Role;

/// A gradient in the coefficient of a second derivative, as in curvature flow, steers diffusion. Where it
/// vanishes the rate is steep in it yet stays bounded, so it counts for at most this share of the diffusion.
constexpr double steering_share = 0.25;

/// Bounds for one slot. `even` is what `transport` would be after one more first derivative.
struct Paths : Coupling {
  Expr even;
};
using PathsBySlot = std::map<int, Paths>;

class Linearization {
 public:
  Linearization(Tree& tree, const Certificate& certificate, double spacing)
      : tree_(tree), certificate_(certificate), spacing_(spacing), zero_(tree.constant(0)) {}

  const PathsBySlot& paths_of(Expr value) {
    if (const auto found = known_.find(value.id); found != known_.end()) return found->second;
    PathsBySlot paths;
    PathsBySlot diffusion;
    PathsBySlot steering;
    for (const auto& [id, partial] : partials(value, on_slots | on_sums)) {
      const Expr leaf{&tree_, id};
      const bool steers = plays(id, Role::first_derivative) && has_second_derivative(partial);
      for (const auto& [slot, inner] : paths_through(leaf)) {
        add(steers ? steering : paths, slot, call(Op::abs, partial), inner);
        if (plays(id, Role::second_derivative)) add(diffusion, slot, call(Op::abs, partial), inner);
      }
    }
    for (const auto& [slot, inner] : steering) {
      const auto steered = diffusion.find(slot);
      const Expr whole = steered == diffusion.end()
                             ? inner.whole
                             : call(Op::min, inner.whole, steering_share * steered->second.whole);
      add(paths, slot, tree_.constant(1), {{whole, zero_, true}, whole});
    }
    return known_[value.id] = std::move(paths);
  }

 private:
  void add(PathsBySlot& paths, int slot, Expr size, const Paths& inner) const {
    Paths& sum = paths.try_emplace(slot, Paths{{zero_, zero_}, zero_}).first->second;
    sum = {{sum.whole + size * inner.whole, sum.transport + size * inner.transport,
            sum.is_spatial || inner.is_spatial},
           sum.even + size * inner.even};
  }

  PathsBySlot paths_through(Expr leaf) {
    const Node node = leaf.node();
    const Expr one = tree_.constant(1);
    if (node.kind == Node::Kind::slot && tree_.description(leaf.id) == nullptr)
      return {{node.index, {{one, zero_}, one}}};
    PathsBySlot paths;
    if (node.kind == Node::Kind::shift) {
      const auto moved = [&](Expr bound) { return shift(bound, node.offset()); };
      for (const auto& [slot, inner] : paths_of(leaf.a()))
        paths[slot] = {{moved(inner.whole), moved(inner.transport), true}, moved(inner.even)};
    }
    for (const auto& [gain, operand, role] : sensitivities(leaf.id)) {
      for (auto [slot, inner] : paths_of(operand)) {
        if (role == Role::first_derivative) std::swap(inner.transport, inner.even);
        if (role == Role::coefficient) inner = {{inner.whole, zero_}, inner.whole};
        inner.is_spatial |= role == Role::first_derivative || role == Role::second_derivative;
        add(paths, slot, gain, inner);
      }
    }
    return paths;
  }

  [[nodiscard]] std::vector<Sensitivity> sensitivities(NodeId id) const {
    if (const auto* described = tree_.description(id)) return *described;
    const Node node = tree_[id];
    if (node.kind != Node::Kind::derivative) return {};
    const Expr operand{&tree_, node.a};
    const Derivative which = node.derivative();
    if (order_of(which) == 1)
      return {{tree_.constant(certificate_.dx_radius / spacing_), operand, Role::first_derivative}};
    const double mixed = which == Derivative::p ? certificate_.p_radius : certificate_.q_radius;
    const double radius = which == Derivative::lap ? certificate_.lap_radius : mixed;
    return {{tree_.constant(radius / (spacing_ * spacing_)), operand, Role::second_derivative}};
  }

  [[nodiscard]] bool plays(NodeId id, Role role) const {
    return std::ranges::count(sensitivities(id), role, &Sensitivity::role) > 0;
  }

  [[nodiscard]] bool has_second_derivative(Expr value) const {
    return std::ranges::any_of(tree_.below({&value.id, 1}), [&](NodeId id) {
      return (tree_[id].dependence & on_slots) != 0 && plays(id, Role::second_derivative);
    });
  }

  Tree& tree_;
  const Certificate& certificate_;
  double spacing_;
  Expr zero_;
  std::map<NodeId, PathsBySlot> known_;
};

}  // namespace

std::map<int, Coupling> couplings(Expr rate, const Certificate& certificate, double spacing) {
  Linearization linearization(*rate.tree, certificate, spacing);
  const PathsBySlot& paths = linearization.paths_of(rate);
  return {paths.begin(), paths.end()};
}

Expr stiffness(Expr rate, const Certificate& certificate, double spacing) {
  Expr bound = rate.tree->constant(0);
  for (const auto& [slot, coupling] : couplings(rate, certificate, spacing)) bound = bound + coupling.whole;
  return bound;
}

std::optional<Expr> diffusivity_of(Expr rate, Expr u) {
  std::optional<Expr> diffusivity;
  for (const auto& [id, partial] : partials(rate)) {
    const Expr leaf{rate.tree, id};
    if (!leaf.node().is_stencil()) continue;
    const bool is_material = leaf.node().kind == Node::Kind::div_grad && leaf.b() == u;
    if (!is_material && leaf != lap(u)) return std::nullopt;
    diffusivity = diffusivity.value_or(rate.tree->constant(0)) + (is_material ? partial * leaf.a() : partial);
  }
  return diffusivity;
}

}  // namespace equipde
