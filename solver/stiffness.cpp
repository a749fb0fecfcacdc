#include "solver/stiffness.hpp"

#include <algorithm>
#include <utility>

#include "solver/calculus.hpp"

namespace equipde {
namespace {

double spectral_radius(Derivative which, const Certificate& certificate, double spacing) {
  if (which == Derivative::dx || which == Derivative::dy) return certificate.dx_radius / spacing;
  if (which == Derivative::lap) return certificate.lap_radius / (spacing * spacing);
  return (which == Derivative::p ? certificate.p_radius : certificate.q_radius) / (spacing * spacing);
}

/// Bounds by slot. `even` is what `transport` would be after one more first derivative.
struct Paths : Coupling {
  Expr even;
};
using PathsBySlot = std::map<int, Paths>;

bool is_first_derivative(const Node& node) {
  const auto which = static_cast<Derivative>(node.index);
  return node.kind == Node::Kind::derivative && (which == Derivative::dx || which == Derivative::dy);
}

/// A first derivative in the coefficient of a higher one, as in curvature flow, steers diffusion.
bool steers_diffusion(Expr partial) {
  return std::ranges::any_of(partial.tree->below({&partial.id, 1}), [&](NodeId id) {
    const Node& node = (*partial.tree)[id];
    return node.kind == Node::Kind::derivative && (node.dependence & on_slots) != 0 &&
           !is_first_derivative(node);
  });
}

const PathsBySlot& paths_of(Expr rate, const Certificate& certificate, double spacing,
                            std::map<NodeId, PathsBySlot>& known) {
  if (const auto found = known.find(rate.id); found != known.end()) return found->second;
  const Expr zero = rate.tree->constant(0);
  PathsBySlot paths;
  const auto add = [&](int slot, Expr size, const Paths& inner) {
    Paths& sum = paths.try_emplace(slot, Paths{{zero, zero}, zero}).first->second;
    sum = {{sum.whole + size * inner.whole, sum.transport + size * inner.transport,
            sum.is_spatial || inner.is_spatial},
           sum.even + size * inner.even};
  };
  for (const auto& [id, partial] : partials(rate)) {
    const Expr leaf{rate.tree, id};
    const Expr size = call(Op::abs, partial);
    if (leaf.node().kind == Node::Kind::slot) {
      const Expr one = rate.tree->constant(1);
      add(leaf.node().index, size, {{one, zero}, one});
      continue;
    }
    const double radius = spectral_radius(static_cast<Derivative>(leaf.node().index), certificate, spacing);
    for (auto [slot, inner] : paths_of(leaf.a(), certificate, spacing, known)) {
      inner.is_spatial = true;
      if (is_first_derivative(leaf.node())) std::swap(inner.transport, inner.even);
      if (steers_diffusion(partial)) inner.transport = zero;
      add(slot, radius * size, inner);
    }
  }
  return known[rate.id] = std::move(paths);
}

}  // namespace

std::map<int, Coupling> couplings(Expr rate, const Certificate& certificate, double spacing) {
  std::map<NodeId, PathsBySlot> known;
  const PathsBySlot& paths = paths_of(rate, certificate, spacing, known);
  return {paths.begin(), paths.end()};
}

Expr stiffness(Expr rate, const Certificate& certificate, double spacing) {
  Expr bound = rate.tree->constant(0);
  for (const auto& [slot, coupling] : couplings(rate, certificate, spacing)) bound = bound + coupling.whole;
  return bound;
}

std::optional<Expr> diffusivity_of(Expr rate, Expr u) {
  const NodeId laplacian = lap(u).id;
  std::optional<Expr> diffusivity;
  for (const auto& [id, partial] : partials(rate)) {
    if (id == laplacian) {
      diffusivity = partial;
    } else if ((*rate.tree)[id].kind == Node::Kind::derivative) {
      return std::nullopt;
    }
  }
  return diffusivity;
}

}  // namespace equipde
