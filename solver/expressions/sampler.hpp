// Evaluates a formula in x, y and t on a lattice of points, in double precision on the host.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "kernels/cpu/row_interpreter.hpp"
#include "solver/expressions/tree.hpp"
#include "solver/expressions/uniforms.hpp"

namespace equipde {

/// Parts of the formula that depend on one coordinate alone are evaluated along that axis only.
class Sampler {
 public:
  explicit Sampler(Expr formula);

  /// values[j * xs.size() + i] = formula(xs[i], ys[j], time)
  void sample(std::span<const double> xs, std::span<const double> ys, double time, std::span<double> values,
              std::span<const double> sums = {});

 private:
  /// Indexed by dependence: on_x, on_y, or both.
  template <class T>
  using PerDependence = std::array<T, 4>;
  using Phases = PerDependence<cpu::RowInterpreter<double>>;

  /// An input of the phase that depends on both coordinates: cell data, or else an output of an axis's phase.
  struct Source {
    const CellData* cell_data;
    int dependence;
    int output;
  };

  /// The program for the `roots` of one dependence. Its operands of other dependences join their `roots`.
  Program program_for(const Tree& tree, int dependence, PerDependence<std::vector<NodeId>>& roots);

  void sample_block(std::span<const double> xs, std::span<const double> ys, std::span<const double> uniforms,
                    Phases& phases, double* values, std::size_t pitch) const;

  std::vector<Phases> phases_;  ///< Per thread.
  std::vector<Source> sources_;
  Uniforms uniforms_;
};

/// The same at scattered points, where every slot stands for `u`.
class PointSampler {
 public:
  /// It reads the present values of any `sums` at each call.
  explicit PointSampler(Expr formula, std::span<const double> sums = {})
      : tree_(formula.tree),
        sums_(sums),
        reads_cell_data_(formula.depends(on_cell_data)),
        nodes_(*formula.tree, {&formula.id, 1}) {}

  [[nodiscard]] double operator()(double x, double y, double time = 0, double u = 0);
  [[nodiscard]] double at(double x, double y, double time, const std::function<double(int)>& slot_value);
  [[nodiscard]] bool reads_cell_data() const { return reads_cell_data_; }

 private:
  const Tree* tree_;
  std::span<const double> sums_;
  bool reads_cell_data_;
  Uniforms nodes_;
  std::vector<double> result_;
};

/// A formula's values at the cells' centres.
[[nodiscard]] Field sample_cells(Expr formula, const Grid& grid, double time = 0);

/// Calls `visit(first_row, values)` with a formula's values at the cells' centres, a band of rows at a time.
void sample_in_bands(Expr formula, const Grid& grid, double time,
                     const std::function<void(int, std::span<const double>)>& visit);

}  // namespace equipde
