#include "solver/stiffness.hpp"

#include <map>

#include "solver/calculus.hpp"

namespace equipde {
namespace {

double spectral_radius(Derivative which, const Certificate& certificate, double spacing) {
  if (which == Derivative::dx || which == Derivative::dy) return certificate.dx_radius / spacing;
  if (which == Derivative::lap) return certificate.lap_radius / (spacing * spacing);
  return (which == Derivative::p ? certificate.p_radius : certificate.q_radius) / (spacing * spacing);
}

Expr stiffness_of(Expr rate, const Certificate& certificate, double spacing, std::map<NodeId, Expr>& known) {
  if (const auto found = known.find(rate.id); found != known.end()) return found->second;
  Expr bound = rate.tree->constant(0);
  for (const auto& [id, partial] : partials(rate)) {
    const Expr leaf{rate.tree, id};
    Expr size = call(Op::abs, partial);
    if (leaf.node().kind == Node::Kind::derivative) {
      const double radius = spectral_radius(static_cast<Derivative>(leaf.node().index), certificate, spacing);
      size = radius * size * stiffness_of(leaf.a(), certificate, spacing, known);
    }
    bound = bound + size;
  }
  return known[rate.id] = bound;
}

}  // namespace

Expr stiffness(Expr rate, const Certificate& certificate, double spacing) {
  std::map<NodeId, Expr> known;
  return stiffness_of(rate, certificate, spacing, known);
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
