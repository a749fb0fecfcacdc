#include "solver/readout/outlines.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "solver/expressions/sampler.hpp"

namespace equipde {
namespace {

// Along an axis. Finer than a picture shows, and no burden on a large grid.
constexpr int least_intervals = 256;
constexpr int most_intervals = 1024;
constexpr int bisections = 16;

/// The points at which formulas are compared: this process's share of the rows, and the first of the next.
/// Those on the walls come twice, so that a line can run between the two.
class Lattice {
 public:
  explicit Lattice(const Block& block) : xs(places(block.whole, Axis::x)), ys(places(block.whole, Axis::y)) {
    const Range own = block.rows_of(block.processes.rank());
    const auto first_from = [&](int row) {
      return std::ranges::lower_bound(ys.begin(), ys.end() - 1,
                                      block.whole.y.low + row * block.whole.spacing) -
             ys.begin();
    };
    first_row_ = first_from(own.begin);
    last_row_of_all_ = std::ssize(ys) - 1;
    const auto last = own.end == block.whole.y.cells ? last_row_of_all_ : first_from(own.end);
    ys = {ys.begin() + first_row_, ys.begin() + last + 1};
  }

  [[nodiscard]] Field sample(Expr formula) const {
    Field values(static_cast<int>(xs.size()), static_cast<int>(ys.size()));
    Sampler(formula).sample(xs, ys, 0, values.values);
    return values;
  }

  [[nodiscard]] bool is_outermost(int i, int j) const {
    return i == 0 || i + 1 == std::ssize(xs) || first_row_ + j == 0 || first_row_ + j == last_row_of_all_;
  }

  /// A share of the way from node (i, j) to the next along an axis.
  [[nodiscard]] Point along(int i, int j, int axis, double share) const {
    return {std::lerp(xs[i], xs[i + 1 - axis], share), std::lerp(ys[j], ys[j + axis], share)};
  }

  std::vector<double> xs;
  std::vector<double> ys;

 private:
  static std::vector<double> places(const Grid& grid, Axis axis) {
    constexpr double inset = 1e-6;  // In cells. A domain such as x < 1 then reaches the wall at 1.
    const GridAxis& along = grid.along(axis);
    const int intervals = std::clamp(2 * along.cells, least_intervals, most_intervals);
    std::vector<double> result;
    for (int i = -1; i <= intervals + 1; ++i)
      result.push_back(along.low + grid.spacing * std::clamp(1.0 * i * along.cells / intervals, inset,
                                                             along.cells - inset));
    return result;
  }

  std::ptrdiff_t first_row_;
  std::ptrdiff_t last_row_of_all_;
};

bool is_set(double value) { return std::abs(value) > 0; }

bool are_same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// Shares on either side of where `holds`, which is true at 0 and false at 1, turns false.
std::array<double, 2> bracket(const auto& holds) {
  std::array<double, 2> ends{0, 1};
  for (int i = 0; i < bisections; ++i) ends[holds((ends[0] + ends[1]) / 2) ? 0 : 1] = (ends[0] + ends[1]) / 2;
  return ends;
}

double value_at(PointSampler& formula, const Point& point) { return formula(point[0], point[1]); }

std::vector<Segment> domain_outline(Expr shape, const Lattice& lattice) {
  const Field values = lattice.sample(shape);
  PointSampler formula(shape);
  const auto is_inside = [&](int i, int j) { return !lattice.is_outermost(i, j) && is_set(values.at(i, j)); };
  return trace_lines(lattice.xs, lattice.ys, [&](int i, int j, int axis) -> double {
    const bool starts_inside = is_inside(i, j);
    if (starts_inside == is_inside(i + 1 - axis, j + axis)) return NAN;
    return bracket([&](double share) {
      return is_set(value_at(formula, lattice.along(i, j, axis, share))) == starts_inside;
    })[0];
  });
}

/// The largest parts of the case's equations that depend on x and y alone, and its held regions.
std::set<NodeId> coefficients_of(const System& system) {
  std::vector<NodeId> roots;
  for (int f = 0; f < system.size(); ++f) {
    roots.push_back(system.written_rate(f).id);
    for (const Expr region : system.equations[f].held_regions) roots.push_back(call(Op::equal, region, 0).id);
  }
  for (const Definition& definition : system.definitions) roots.push_back(definition.written.id);
  std::set<NodeId> found;
  for (const NodeId id : system.tree->below(roots, [](const Node& node) { return node.is_static(); })) {
    if (Expr{system.tree.get(), id}.node().is_static()) found.insert(id);
  }
  return found;
}

/// What a coefficient can jump with: a comparison, a sign, a floor or a file.
bool is_switch(const Node& node) {
  return node.kind == Node::Kind::cell_data ||
         (node.kind == Node::Kind::pointwise && traits_of(node.op()).jumps && !node.is(Op::gate));
}

class MaterialTracer {
 public:
  MaterialTracer(const System& system, const Lattice& lattice) : system_(system), lattice_(lattice) {}

  void add(Expr coefficient) {
    for (const NodeId id : system_.tree->below({&coefficient.id, 1}, is_switch)) {
      if (const Expr part{coefficient.tree, id}; is_switch(part.node())) add(coefficient, part);
    }
  }

  [[nodiscard]] std::vector<Segment> segments() const {
    if (shares_.empty()) return {};
    return trace_lines(lattice_.xs, lattice_.ys,
                       [&](int i, int j, int axis) { return shares_[index_of(i, j, axis)]; });
  }

 private:
  [[nodiscard]] std::size_t index_of(int i, int j, int axis) const {
    return 2 * (j * lattice_.xs.size() + i) + axis;
  }

  void add(Expr coefficient, Expr part) {
    constexpr double least_relative_jump = 0.05;  // Of the change along the whole edge.
    shares_.resize(2 * lattice_.xs.size() * lattice_.ys.size(), NAN);
    const Field states = lattice_.sample(part);
    const bool is_file = part.node().kind == Node::Kind::cell_data;
    PointSampler state(part);
    PointSampler value(coefficient);
    PointSampler shape(system_.shape ? system_.shape->value : system_.tree->constant(1));
    const auto jump_on = [&](int i, int j, int axis) -> double {
      const double before = states.at(i, j);
      const double after = states.at(i + 1 - axis, j + axis);
      if (are_same(before, after)) return NAN;
      const auto at = [&](PointSampler& formula, double share) {
        return value_at(formula, lattice_.along(i, j, axis, share));
      };
      // A file changes from each cell to the next. That is a material's edge only if it is flat on both
      // sides.
      const auto next_cell = [&](double share, double way) {
        Point point = lattice_.along(i, j, axis, share);
        point[axis] += way * system_.grid.spacing;
        return value_at(state, point);
      };
      if (is_file && (next_cell(0, -1) != before || next_cell(1, 1) != after)) return NAN;
      const auto [low, high] = bracket([&](double share) { return are_same(at(state, share), before); });
      const bool jumps = std::abs(at(value, high) - at(value, low)) >
                         least_relative_jump * std::abs(at(value, 1) - at(value, 0));
      return jumps && is_set(at(shape, low)) && is_set(at(shape, high)) ? low : NAN;
    };
    for (int axis = 0; axis < 2; ++axis) {
      for (int j = 0; j + axis < states.ny; ++j) {
        for (int i = 0; i + 1 - axis < states.nx; ++i) {
          if (double& share = shares_[index_of(i, j, axis)]; std::isnan(share)) share = jump_on(i, j, axis);
        }
      }
    }
  }

  const System& system_;
  const Lattice& lattice_;
  std::vector<double> shares_;  ///< At which each edge of the lattice is crossed.
};

}  // namespace

Outlines outlines_of(const System& system) {
  const Lattice lattice(system.block);
  MaterialTracer materials(system, lattice);
  for (const NodeId id : coefficients_of(system)) materials.add({system.tree.get(), id});
  Communicator& processes = system.block.processes;
  return {processes.joined<Segment>(system.shape ? domain_outline(system.shape->value, lattice)
                                                 : std::vector<Segment>()),
          processes.joined<Segment>(materials.segments())};
}

}  // namespace equipde
