// The solver's walls and equations on tensors, so that gradients flow through them.
#pragma once

#include <ATen/core/Tensor.h>

#include <array>
#include <span>
#include <vector>

#include "models/tensors/tensor_run.hpp"
#include "solver/engine/lowering.hpp"
#include "solver/engine/walls.hpp"

namespace equipde {

/// With `margin` more cells at each edge: mirror images past a wall, and wrapped around a periodic axis.
[[nodiscard]] at::Tensor folded(const at::Tensor& fields, const Grid& grid, int margin);

/// Between one state [1, unknowns, y, x] and the solver's fields.
[[nodiscard]] at::Tensor to_tensor(std::span<const Field> fields);
void copy_to_fields(const at::Tensor& state, std::span<Field> fields);

/// States are [batch, unknowns, y, x] in float64.
class TensorSystem {
 public:
  /// Lowered expressions, with the cell data that they read.
  struct Formulas {
    LoweredProgram lowered;
    std::map<int, at::Tensor> cell_data;
  };

  TensorSystem(const System& system, const Stencils& stencils, at::Device device);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const at::TensorOptions& options() const { return options_; }
  /// The number of ghost layers, at least one.
  [[nodiscard]] int reach() const { return reach_; }

  /// The state with its ghost cells around it.
  [[nodiscard]] at::Tensor extend(const at::Tensor& state, double time);

  /// The formulas may read no farther than the rates do.
  [[nodiscard]] Formulas compile(std::span<const Expr> formulas) const;

  /// From an extended state to [batch, formulas, y, x].
  [[nodiscard]] at::Tensor evaluate(Formulas& formulas, const at::Tensor& extended, double time) const;
  [[nodiscard]] at::Tensor rates(const at::Tensor& extended, double time) {
    return evaluate(rates_, extended, time);
  }

 private:
  /// The ghosts of one unknown, by axis. A line with offsets in its ghost cells, times `fills`, is filled.
  struct Filling {
    std::array<at::Tensor, 2> fills;
    std::array<at::Tensor, 2> offsets;
  };

  void update_fillings(double time);
  [[nodiscard]] at::Tensor response(const at::Tensor& field, int unknown, Side side) const;
  [[nodiscard]] at::Tensor coordinate(Axis axis, int margin) const;

  const System& system_;
  Stencils stencils_;
  Grid grid_;
  at::TensorOptions options_;
  int reach_;
  Walls walls_;
  Formulas rates_;
  std::shared_ptr<const std::vector<Ghosts>> ghosts_;
  std::vector<Filling> fillings_;
};

}  // namespace equipde
