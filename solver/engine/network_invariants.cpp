#include "solver/engine/network_invariants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "data/error.hpp"

namespace equipde {
namespace {

/// Result k is entry k + 1 of `InvariantNetwork::invariants`.
class NetworkInvariants final : public PlaneOperation {
 public:
  NetworkInvariants(std::unique_ptr<InvariantNetwork> network, const Grid& grid)
      : network_(std::move(network)), grid_(grid) {}

  void apply(Sweeper& sweeper, Slots& planes, double /*time*/) override {
    const int reach = network_->reach();
    const int wrapped_x = grid_.x.periodic ? reach : 0;
    const int wrapped_y = grid_.y.periodic ? reach : 0;
    Field cells(grid_.x.cells, grid_.y.cells);
    sweeper.read_rows(planes.front(), 0, cells.values);
    Field seen(cells.nx + 2 * wrapped_x, cells.ny + 2 * wrapped_y);
    for (int y = 0; y < seen.ny; ++y) {
      for (int x = 0; x < seen.nx; ++x)
        seen.at(x, y) = cells.at(grid_.x.wrap(x - wrapped_x), grid_.y.wrap(y - wrapped_y));
    }
    const std::array<Field, 5> invariants = network_->invariants(seen, grid_.spacing);

    for (std::size_t k = 1; k < invariants.size(); ++k) {
      if (!planes[k]) continue;
      const Field& inner = invariants[k];
      sweeper.read_rows(planes[k], 0, cells.values);
      for (int y = 0; y < inner.ny; ++y)
        std::copy_n(FieldView(inner).row(y), inner.nx, &cells.at(reach - wrapped_x, y + reach - wrapped_y));
      sweeper.write_rows(planes[k] = sweeper.make_plane(), 0, cells.values);
    }
  }

 private:
  std::unique_ptr<InvariantNetwork> network_;
  Grid grid_;
};

/// Rewrites an expression from the top down, so that an invariant is taken whole.
class InvariantPlacer {
 public:
  InvariantPlacer(Expr root, int operation) : tree_(*root.tree), operation_(operation) {
    for (const NodeId id : tree_.below({&root.id, 1})) {
      const Expr part{&tree_, id};
      if (part.node().kind != Node::Kind::derivative || !part.depends(on_slots)) continue;
      const Expr u = part.a();
      int result = 0;
      for (const Expr invariant : {grad_sq(u), lap(u), grad_hess_grad(u), hess_sq(u)})
        invariants_[invariant.id] = {u, result++};
    }
  }

  Expr operator()(Expr expr) {
    if (const auto found = images_.find(expr.id); found != images_.end()) return found->second;
    const Node node = expr.node();
    Expr image = expr;
    if (const auto found = invariants_.find(expr.id); found != invariants_.end()) {
      const auto [operand, result] = found->second;
      image = tree_.whole_plane(operation_, result, (*this)(operand), expr);
    } else if (node.is_pointwise() && node.nesting > 0) {
      const Expr a = (*this)(expr.a());
      image = tree_.rebuilt(node, a, (*this)(expr.b()));
      if (const auto* description = tree_.description(expr.id)) tree_.describe(image, *description);
    }
    return images_[expr.id] = image;
  }

 private:
  Tree& tree_;
  int operation_;
  std::map<NodeId, std::pair<Expr, int>> invariants_;
  std::map<NodeId, Expr> images_;
};

}  // namespace

void take_invariants_from(std::unique_ptr<InvariantNetwork> network, const std::string& name,
                          System& system) {
  const int least = 2 * network->reach() + 1;
  for (const GridAxis& axis : {system.grid.x, system.grid.y}) {
    if (axis.periodic || axis.cells >= least) continue;
    throw InputError(name,
                     fmt::format("this network sees {} cells each way, so it needs at least {} between walls",
                                 network->reach(), least));
  }
  system.add_operation(std::make_unique<NetworkInvariants>(std::move(network), system.grid),
                       [](Expr root, int operation) { return InvariantPlacer(root, operation)(root); });
  const auto uses_it = [](const Equation& equation) { return equation.rate.value.depends(on_whole_planes); };
  if (std::ranges::none_of(system.equations, uses_it)) {
    throw InputError(name,
                     "this network would go unused, since masks, held regions and jumps in material take "
                     "fluxes in place of invariants; choose a stencil operator");
  }
}

}  // namespace equipde
