#include "solver/expressions/sampler.hpp"

#include <omp.h>

#include <algorithm>

#include "kernels/cpu/memory.hpp"

namespace equipde {
namespace {

constexpr int block = 256;
constexpr std::size_t band_cells = 1 << 18;
constexpr int on_both = on_x | on_y;

int spatial(const Node& node) { return node.dependence & on_both; }

}  // namespace

Sampler::Phase::Phase(const Tree& tree, std::span<const NodeId> roots, int dependence) {
  const auto is_leaf = [&](const Node& node) { return node.a < 0 || spatial(node) != dependence; };
  const std::vector<NodeId> ids = tree.below(roots, is_leaf);
  std::vector<NodeId> last_reader(tree.size(), -1);
  for (const NodeId id : ids) {
    if (!is_leaf(tree[id])) last_reader[tree[id].a] = last_reader[tree[id].b] = id;
  }
  for (const NodeId root : roots) last_reader[root] = tree.size();

  std::vector<int> row_of(tree.size(), -1);
  std::vector<int> spare;
  const auto take_row = [&] {
    if (spare.empty()) return row_count++;
    const int row = spare.back();
    spare.pop_back();
    return row;
  };
  const auto row = [&](NodeId id) {
    if (row_of[id] < 0) {
      steps.push_back({nullptr, row_of[id] = take_row(), static_cast<int>(leaves.size()), 0});
      leaves.push_back(id);
    }
    return row_of[id];
  };
  for (const NodeId id : ids) {
    const Node& node = tree[id];
    if (is_leaf(node)) continue;
    const int a = row(node.a);
    const int b = row(node.b);
    steps.push_back({cpu::pointwise_kernel<double>(node.op()), row_of[id] = take_row(), a, b});
    if (last_reader[node.a] == id) spare.push_back(a);
    if (last_reader[node.b] == id && b != a) spare.push_back(b);
  }
  for (const NodeId root : roots) root_rows.push_back(row(root));
}

template <class Fetch>
void Sampler::Phase::run(double* rows, int count, Fetch fetch) const {
  for (const Step& step : steps) {
    if (step.kernel != nullptr) {
      step.kernel(rows + step.a * block, rows + step.b * block, rows + step.out * block, 0, count);
    } else {
      fetch(step.a, rows + step.out * block);
    }
  }
}

Sampler::Sampler(Expr formula) {
  const Tree& tree = *formula.tree;
  std::array<std::vector<NodeId>, 4> roots;
  roots[on_both] = {formula.id};
  for (const int dependence : {on_both, static_cast<int>(on_x), static_cast<int>(on_y)}) {
    phases_[dependence] = Phase(tree, roots[dependence], dependence);
    for (const NodeId leaf : phases_[dependence].leaves) {
      const int own = spatial(tree[leaf]);
      const CellData* cell_data =
          tree[leaf].kind == Node::Kind::cell_data ? &tree.cell_data_at(tree[leaf].index) : nullptr;
      sources_[dependence].push_back({own, static_cast<int>(roots[own].size()), cell_data});
      if (own != dependence) roots[own].push_back(leaf);
    }
  }
  uniforms_ = Uniforms(tree, roots[0]);
}

void Sampler::sample_block(std::span<const double> xs, std::span<const double> ys,
                           std::span<const double> uniforms, double* rows, double* values,
                           std::size_t pitch) const {
  std::array<double*, 4> rows_of{};
  for (const int dependence : {static_cast<int>(on_x), static_cast<int>(on_y), on_both}) {
    rows_of[dependence] = rows;
    rows += phases_[dependence].row_count * block;
  }
  const auto root = [&](Source source) {
    return rows_of[source.dependence] + phases_[source.dependence].root_rows[source.index] * block;
  };

  for (const int axis : {on_x, on_y}) {
    const std::span<const double> points = axis == on_x ? xs : ys;
    phases_[axis].run(rows_of[axis], static_cast<int>(points.size()), [&](int leaf, double* row) {
      const Source source = sources_[axis][leaf];
      if (source.dependence == axis) {
        std::ranges::copy(points, row);
      } else {
        std::fill_n(row, points.size(), uniforms[source.index]);
      }
    });
  }
  for (std::size_t j = 0; j < ys.size(); ++j) {
    phases_[on_both].run(rows_of[on_both], static_cast<int>(xs.size()), [&](int leaf, double* row) {
      const Source source = sources_[on_both][leaf];
      if (source.cell_data != nullptr) {
        std::ranges::transform(xs, row, [&](double x) { return source.cell_data->at(x, ys[j]); });
      } else if (source.dependence == on_x) {
        std::copy_n(root(source), xs.size(), row);
      } else {
        std::fill_n(row, xs.size(), source.dependence == on_y ? root(source)[j] : uniforms[source.index]);
      }
    });
    std::copy_n(root({on_both, 0}), xs.size(), values + j * pitch);
  }
}

void Sampler::sample(std::span<const double> xs, std::span<const double> ys, double time,
                     std::span<double> values) {
  std::vector<double> uniforms;
  uniforms_.evaluate({&time, 1}, uniforms);
  const auto across = cpu::divide_up<std::size_t>(xs.size(), block);
  const std::size_t blocks = across * cpu::divide_up<std::size_t>(ys.size(), block);
  const int threads = values.size() > block * block ? omp_get_max_threads() : 1;
  std::size_t cells = 0;
  for (const Phase& phase : phases_) cells += static_cast<std::size_t>(phase.row_count) * block;
  const auto scratch = cpu::allocate<double>(cells * threads);
  std::fill_n(scratch.get(), cells * threads, 1.0);

#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (std::size_t index = 0; index < blocks; ++index) {
    const std::size_t i = index % across * block;
    const std::size_t j = index / across * block;
    sample_block(xs.subspan(i, std::min<std::size_t>(block, xs.size() - i)),
                 ys.subspan(j, std::min<std::size_t>(block, ys.size() - j)), uniforms,
                 scratch.get() + cells * omp_get_thread_num(), &values[j * xs.size() + i], xs.size());
  }
}

double PointSampler::operator()(double x, double y, double time, double u) {
  result_.clear();
  const auto leaf = [&](const Node& node) {
    if (node.kind == Node::Kind::cell_data) return tree_->cell_data_at(node.index).at(x, y);
    if (node.kind == Node::Kind::coordinate) return static_cast<Axis>(node.index) == Axis::x ? x : y;
    return node.kind == Node::Kind::slot ? u : time;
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
