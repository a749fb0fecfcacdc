#include "solver/engine/network_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "data/error.hpp"
#include "solver/cases/field_view.hpp"

namespace equipde {
namespace {

/// Rewrites expressions from the top down, so that an invariant is taken whole.
class Extractor {
 public:
  Extractor(Tree& tree, std::span<const NodeId> roots, int first_free_slot)
      : tree_(tree), next_slot_(first_free_slot) {
    for (const NodeId id : tree.below(roots)) {
      const Node node = tree[id];
      if (node.kind == Node::Kind::slot) next_slot_ = std::max(next_slot_, node.index + 1);
      if (node.kind != Node::Kind::derivative || (node.dependence & on_slots) == 0) continue;
      const Expr u{&tree, node.a};
      int invariant = 0;
      for (const Expr value : {grad_sq(u), lap(u), grad_hess_grad(u), hess_sq(u)})
        invariants_[value.id] = {u, ++invariant};
    }
  }

  Expr operator()(Expr expr) {
    if (const auto found = images_.find(expr.id); found != images_.end()) return found->second;
    const Node node = expr.node();
    Expr image = expr;  // What feeds a stencil needs ghosts, which the network's results lack.
    if (const auto found = invariants_.find(expr.id); found != invariants_.end()) {
      image = result(found->second.first, found->second.second, expr);
    } else if (node.kind == Node::Kind::pointwise && node.nesting > 0) {
      const Expr a = (*this)(expr.a());
      image = tree_.rebuilt(node, a, (*this)(expr.b()));
    }
    return images_[expr.id] = image;
  }

  /// By their operands as written, which come after all that they contain.
  std::map<NodeId, NetworkCall> calls;

 private:
  Expr result(Expr operand, int invariant, Expr differences) {
    const Expr rewritten = (*this)(operand);
    NetworkCall& call = calls.try_emplace(operand.id, NetworkCall{rewritten}).first->second;
    call.results.push_back({invariant, differences, next_slot_});
    return tree_.slot(next_slot_++);
  }

  Tree& tree_;
  int next_slot_;
  std::map<NodeId, std::pair<Expr, int>> invariants_;
  std::map<NodeId, Expr> images_;
};

}  // namespace

std::vector<std::optional<Expr>> NetworkCall::outputs() const {
  std::vector<std::optional<Expr>> all{operand};
  for (const Result& result : results) all.emplace_back(result.differences);
  return all;
}

void NetworkCall::complete(InvariantNetwork& network, Sweeper& sweeper, const Grid& grid,
                           const Slots& prepared, Slots& slots) const {
  const int reach = network.reach();
  const int wrapped_x = grid.x.periodic ? reach : 0;
  const int wrapped_y = grid.y.periodic ? reach : 0;
  Field cells(grid.x.cells, grid.y.cells);
  sweeper.read_rows(prepared.front(), 0, cells.values);
  Field seen(cells.nx + 2 * wrapped_x, cells.ny + 2 * wrapped_y);
  for (int y = 0; y < seen.ny; ++y) {
    for (int x = 0; x < seen.nx; ++x)
      seen.at(x, y) = cells.at(grid.x.wrap(x - wrapped_x), grid.y.wrap(y - wrapped_y));
  }
  const std::array<Field, 5> invariants = network.invariants(seen, grid.spacing);

  auto plane = prepared.begin();
  for (const Result& result : results) {
    const Field& inner = invariants[result.invariant];
    sweeper.read_rows(*++plane, 0, cells.values);
    for (int y = 0; y < inner.ny; ++y)
      std::copy_n(FieldView(inner).row(y), inner.nx, &cells.at(reach - wrapped_x, y + reach - wrapped_y));
    sweeper.write_rows(*plane, 0, cells.values);
    slots.resize(std::max<std::size_t>(slots.size(), result.slot + 1));
    slots[result.slot] = *plane;
  }
}

std::vector<NetworkCall> extract_network_calls(const System& system,
                                               std::vector<std::optional<Expr>>& outputs,
                                               std::vector<Expr>& watched) {
  std::vector<Expr*> all;
  for (std::optional<Expr>& output : outputs) {
    if (output) all.push_back(&*output);
  }
  for (Expr& expr : watched) all.push_back(&expr);
  std::vector<NodeId> roots(all.size());
  std::ranges::transform(all, roots.begin(), &Expr::id);

  Extractor extract(*system.tree, roots, system.size());
  for (Expr* expr : all) *expr = extract(*expr);
  std::vector<NetworkCall> calls;
  calls.reserve(extract.calls.size());
  for (auto& [operand, call] : extract.calls) calls.push_back(std::move(call));
  return calls;
}

void require_room_for(const InvariantNetwork& network, const System& system, const std::string& name) {
  const int least = 2 * network.reach() + 1;
  for (const GridAxis& axis : {system.grid.x, system.grid.y}) {
    if (axis.periodic || axis.cells >= least) continue;
    throw InputError(name,
                     fmt::format("this network sees {} cells each way, so it needs at least {} between walls",
                                 network.reach(), least));
  }
  std::vector<std::optional<Expr>> none;
  std::vector<Expr> rates;
  rates.reserve(system.size());
  for (const Equation& equation : system.equations) rates.push_back(equation.rate.value);
  if (extract_network_calls(system, none, rates).empty()) {
    throw InputError(name,
                     "this network would go unused, since masks, held regions and jumps in material take "
                     "fluxes in place of invariants; choose a stencil operator");
  }
}

}  // namespace equipde
