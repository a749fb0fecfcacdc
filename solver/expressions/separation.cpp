#include "solver/expressions/separation.hpp"

#include <map>
#include <optional>

namespace equipde {
namespace {

constexpr std::size_t most_products = 64;
/// Sums that share their parts could have exponentially many terms.
constexpr std::size_t most_summands = 1 << 14;

bool is_sum(const Node& node) { return node.is(Op::add) || node.is(Op::subtract) || node.is(Op::negate); }

/// The pointwise parts of a value, operands first, down to those that are profiles or have no x or y.
std::vector<NodeId> parts_of(Expr value) {
  return value.tree->below({&value.id, 1}, [](const Node& node) {
    return !node.is_pointwise() || (node.dependence & (on_x | on_y)) == 0 ||
           (node.is_static() && (node.dependence & on_cell_data) == 0);
  });
}

/// A sum of products: the profile or constant that goes with each factor.
using Products = std::map<NodeId, Expr>;

void add_product(Products& sum, Expr profile, Expr factor) {
  const auto [entry, is_new] = sum.try_emplace(factor.id, profile);
  if (!is_new) entry->second = entry->second + profile;
}

/// None if the operation mixes profiles with factors.
std::optional<Products> combined(Tree& tree, Op op, const Products& a, const Products& b) {
  Products result;
  if (op == Op::add || op == Op::subtract || op == Op::negate) {
    if (op != Op::negate) result = a;
    for (const auto& [factor, profile] : b)
      add_product(result, op == Op::add ? profile : -profile, {&tree, factor});
  } else if ((op == Op::multiply && a.size() * b.size() <= most_products) ||
             (op == Op::divide && b.size() == 1) || (op == Op::gate && a.size() == 1)) {
    for (const auto& [left, left_profile] : a) {
      for (const auto& [right, right_profile] : b)
        add_product(result, call(op, left_profile, right_profile),
                    call(op, {&tree, left}, Expr{&tree, right}));
    }
  } else {
    return std::nullopt;
  }
  return result;
}

/// The parts of a value that hold a profile outside all derivatives, as sums of products.
std::map<NodeId, Products> separated(Expr value) {
  Tree& tree = *value.tree;
  const Expr one = tree.constant(1);
  std::map<NodeId, Products> found;
  const auto products_of = [&](Expr part) -> Products {
    if (found.contains(part.id)) return found.at(part.id);
    return part.constant() ? Products{{one.id, part}} : Products{{part.id, one}};
  };
  for (const NodeId id : parts_of(value)) {
    const Expr part{&tree, id};
    const Node node = part.node();
    if (is_profile(part)) {
      found[id] = {{one.id, part}};
    } else if (node.kind == Node::Kind::pointwise && (found.contains(node.a) || found.contains(node.b))) {
      if (auto products = combined(tree, node.op(), products_of(part.a()), products_of(part.b())))
        found[id] = std::move(*products);
    }
  }
  return found;
}

}  // namespace

bool is_profile(Expr value) {
  return value.node().is_static() && value.depends(on_x | on_y) && !value.depends(on_cell_data);
}

std::vector<Expr> summands_of(Expr sum) {
  std::vector<Expr> terms;
  std::vector<std::pair<double, Expr>> open{{1, sum}};
  while (!open.empty()) {
    const auto [scale, part] = open.back();
    open.pop_back();
    const Node node = part.node();
    if (terms.size() > most_summands) return {sum};
    if (is_sum(node)) {
      open.emplace_back(node.is(Op::add) ? scale : -scale, part.b());
      if (!node.is(Op::negate)) open.emplace_back(scale, part.a());
    } else if (node.is(Op::multiply) && part.a().constant()) {
      open.emplace_back(scale * part.a().node().value, part.b());
    } else if ((node.is(Op::multiply) || node.is(Op::divide)) && part.b().constant()) {
      open.emplace_back(apply(node.op(), scale, part.b().node().value), part.a());
    } else {
      terms.push_back(scale * part);
    }
  }
  return terms;
}

Expr with_means(Expr value, const std::function<Expr(Expr)>& mean) {
  Tree& tree = *value.tree;
  const std::map<NodeId, Products> products = separated(value);
  if (!products.contains(value.id)) return value;
  const auto is_split = [&](const Node& node) {
    return is_sum(node) && (!node.is_static() || (node.dependence & on_cell_data) != 0);
  };
  std::map<NodeId, Expr> means;
  std::map<NodeId, Expr> images;
  for (const NodeId id : tree.below({&value.id, 1}, std::not_fn(is_split))) {
    const Node node = tree[id];
    images[id] = is_split(node) ? tree.rebuilt(node, images.at(node.a), images.at(node.b)) : Expr{&tree, id};
    if (is_split(node) || !products.contains(id)) continue;
    bool changes = false;
    for (const auto& [factor, profile] : products.at(id)) {
      if (!means.contains(profile.id)) means[profile.id] = is_profile(profile) ? mean(profile) : profile;
      changes = changes || means.at(profile.id) != profile;
    }
    if (!changes) continue;
    Expr sum = tree.constant(0);
    for (const auto& [factor_id, profile] : products.at(id)) {
      const Expr factor{&tree, factor_id};
      const Expr own = means.at(profile.id);
      // A false condition goes on hiding what it multiplies.
      sum = sum + (factor.depends(on_partial_functions) ? call(Op::gate, own, own * factor) : own * factor);
    }
    images[id] = sum;
  }
  return images.at(value.id);
}

Expr times(Expr value, Expr factor) {
  Tree& tree = *value.tree;
  std::map<NodeId, Expr> cancelled;
  const auto product = [&](Expr part) {
    return cancelled.contains(part.id) ? cancelled.at(part.id) : part * factor;
  };
  for (const NodeId id : tree.below({&value.id, 1}, [](const Node& node) { return !node.is_pointwise(); })) {
    const Expr part{&tree, id};
    const Node node = part.node();
    const bool in_a = cancelled.contains(node.a);
    const bool in_b = cancelled.contains(node.b);
    if (node.is(Op::divide) && part.b() == factor) {
      cancelled[id] = part.a();
    } else if (is_sum(node) && (in_a || in_b)) {
      const Expr first = product(part.a());
      cancelled[id] = tree.rebuilt(node, first, product(part.b()));
    } else if ((node.is(Op::multiply) || node.is(Op::divide)) && in_a) {
      cancelled[id] = tree.rebuilt(node, product(part.a()), part.b());
    } else if ((node.is(Op::multiply) || node.is(Op::gate)) && in_b) {
      cancelled[id] = tree.rebuilt(node, part.a(), product(part.b()));
    }
  }
  return product(value);
}

std::vector<Expr> divisors_of(Expr rate) {
  const auto has_derivative = [](Expr part) { return part.node().nesting > 0; };
  std::vector<Expr> divisors;
  for (Expr part = rate; part.node().kind == Node::Kind::pointwise;) {
    const Node node = part.node();
    if (node.is(Op::divide)) {
      divisors.push_back(part.b());
      part = part.a();
    } else if (has_derivative(part) && (is_sum(node) || node.is(Op::multiply))) {
      part = has_derivative(part.a()) ? part.a() : part.b();
    } else {
      break;
    }
    if (!has_derivative(part)) break;
  }
  return divisors;
}

}  // namespace equipde
