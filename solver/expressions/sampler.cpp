#include "solver/expressions/sampler.hpp"

#include <omp.h>

#include <algorithm>

#include "kernels/cpu/memory.hpp"
#include "solver/expressions/pointwise_code.hpp"

namespace equipde {
namespace {

constexpr int block = cpu::RowInterpreter<double>::most_cells;
constexpr std::size_t band_cells = 1 << 18;
constexpr int on_both = on_x | on_y;

int spatial(const Node& node) { return node.dependence & on_both; }

}  // namespace

Program Sampler::program_for(const Tree& tree, int dependence, PerDependence<std::vector<NodeId>>& roots) {
  const auto is_leaf = [&](const Node& node) { return node.a < 0 || spatial(node) != dependence; };
  const auto leaf = [&](NodeId id) -> Instruction {
    const Node& node = tree[id];
    const int own = spatial(node);
    const int output = static_cast<int>(roots[own].size());
    if (own != dependence) roots[own].push_back(id);
    if (own == 0) return Uniform{output};
    if (dependence != on_both) return Coordinate{static_cast<Axis>(node.index)};
    sources_.push_back({own == on_both ? &tree.cell_data_at(node.index) : nullptr, own, output});
    return Input{static_cast<int>(sources_.size()) - 1};
  };

  Program program;
  const std::vector<NodeId> ids = tree.below(roots[dependence], is_leaf);
  const auto value_of = [&](NodeId id) {
    return static_cast<ValueId>(std::ranges::lower_bound(ids, id) - ids.begin());
  };
  for (const NodeId id : ids) {
    const Node& node = tree[id];
    program.code.push_back(
        is_leaf(node) ? leaf(id)
                      : pointwise_instruction(tree, node, value_of(node.a), value_of(node.b), program));
  }
  for (const NodeId root : roots[dependence]) program.outputs.emplace_back(value_of(root));
  return program;
}

Sampler::Sampler(Expr formula) : phases_(1) {
  PerDependence<std::vector<NodeId>> roots;
  roots[on_both] = {formula.id};
  for (const int dependence : {on_both, static_cast<int>(on_x), static_cast<int>(on_y)})
    phases_.front()[dependence] = cpu::RowInterpreter<double>(program_for(*formula.tree, dependence, roots));
  uniforms_ = Uniforms(*formula.tree, roots[0]);
}

void Sampler::sample_block(std::span<const double> xs, std::span<const double> ys,
                           std::span<const double> uniforms, Phases& phases, double* values,
                           std::size_t pitch) const {
  std::size_t j = 0;
  const auto run = [&](int dependence, std::span<const double> points) {
    phases[dependence].run(
        static_cast<int>(points.size()),
        [&](Uniform uniform, std::span<double> row) { std::ranges::fill(row, uniforms[uniform.scalar]); },
        [&](Coordinate, std::span<double> row) { std::ranges::copy(points, row.begin()); },
        [&](Input input, std::span<double> row) {
          const Source& source = sources_[input.slot];
          if (source.cell_data != nullptr) {
            std::ranges::transform(xs, row.begin(), [&](double x) { return source.cell_data->at(x, ys[j]); });
          } else if (source.dependence == on_x) {
            std::copy_n(phases[on_x].output(source.output), row.size(), row.begin());
          } else {
            std::ranges::fill(row, phases[on_y].output(source.output)[j]);
          }
        });
  };
  run(on_x, xs);
  run(on_y, ys);
  for (; j < ys.size(); ++j) {
    run(on_both, xs);
    std::copy_n(phases[on_both].output(0), xs.size(), values + j * pitch);
  }
}

void Sampler::sample(std::span<const double> xs, std::span<const double> ys, double time,
                     std::span<double> values, std::span<const double> sums) {
  std::vector<double> uniforms;
  uniforms_.evaluate({&time, 1}, uniforms, sums);
  const auto across = cpu::divide_up<std::size_t>(xs.size(), block);
  const std::size_t blocks = across * cpu::divide_up<std::size_t>(ys.size(), block);
  const int threads = values.size() > block * block ? omp_get_max_threads() : 1;
  while (std::ssize(phases_) < threads) phases_.push_back(phases_.front());

#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (std::size_t index = 0; index < blocks; ++index) {
    const std::size_t i = index % across * block;
    const std::size_t j = index / across * block;
    sample_block(xs.subspan(i, std::min<std::size_t>(block, xs.size() - i)),
                 ys.subspan(j, std::min<std::size_t>(block, ys.size() - j)), uniforms,
                 phases_[omp_get_thread_num()], &values[j * xs.size() + i], xs.size());
  }
}

double PointSampler::operator()(double x, double y, double time, double u) {
  return at(x, y, time, [u](int /*slot*/) { return u; });
}

double PointSampler::at(double x, double y, double time, const std::function<double(int)>& slot_value) {
  result_.clear();
  const auto leaf = [&](const Node& node) {
    if (node.kind == Node::Kind::cell_data) return tree_->cell_data_at(node.index).at(x, y);
    if (node.kind == Node::Kind::coordinate) return static_cast<Axis>(node.index) == Axis::x ? x : y;
    if (node.kind == Node::Kind::sum) return sums_[node.index];
    return node.kind == Node::Kind::slot ? slot_value(node.index) : time;
  };
  nodes_.evaluate_with(leaf, result_);
  return result_.front();
}

Field sample_cells(Expr formula, const Grid& grid, double time) {
  Field cells(grid.x.cells, grid.y.cells);
  sample_in_bands(formula, grid, time, [&](int first_row, std::span<const double> values) {
    std::ranges::copy(values, &cells.at(0, first_row));
  });
  return cells;
}

void sample_in_bands(Expr formula, const Grid& grid, double time,
                     const std::function<void(int, std::span<const double>)>& visit) {
  const auto centres = [&](Axis axis) {
    std::vector<double> points(grid.along(axis).cells);
    for (int cell = 0; cell < std::ssize(points); ++cell) points[cell] = grid.centre(axis, cell);
    return points;
  };
  const std::vector<double> xs = centres(Axis::x);
  const std::vector<double> ys = centres(Axis::y);
  const std::size_t band_rows = std::clamp<std::size_t>(band_cells / xs.size(), 1, ys.size());
  std::vector<double> band(band_rows * xs.size());
  Sampler sampler(formula);
  for (std::size_t first = 0; first < ys.size(); first += band_rows) {
    const std::size_t rows = std::min(band_rows, ys.size() - first);
    const std::span values(band.data(), rows * xs.size());
    sampler.sample(xs, std::span(ys).subspan(first, rows), time, values);
    visit(static_cast<int>(first), values);
  }
}

}  // namespace equipde
