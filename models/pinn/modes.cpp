#include "models/pinn/modes.hpp"

#include <ATen/ATen.h>

#include <deque>

#include "models/pinn/traits.hpp"

namespace equipde::pinn {

using at::Tensor;

Modes::Modes(const System& system, int unknown, double value, int margin, const at::TensorOptions& options) {
  std::array<Tensor, 2> eigenvalues;
  for (const Side low : {Side::left, Side::bottom}) {
    const auto index = static_cast<int>(normal_of(low));
    const GridAxis& axis = system.grid.along(normal_of(low));
    const auto with_ghosts = [&](const Tensor& rows) {
      const Side high = all_sides[index_of(low) + 1];
      const Tensor first = axis.periodic ? rows[-1] : reflection(system, unknown, low, value) * rows[0];
      const Tensor last = axis.periodic ? rows[0] : reflection(system, unknown, high, value) * rows[-1];
      return at::cat({first.unsqueeze(0), rows, last.unsqueeze(0)});
    };
    const Tensor second_difference = with_ghosts(at::eye(axis.cells, at::kDouble)).diff(2, 0);
    const auto [values, basis] = at::linalg_eigh(-second_difference);

    const std::vector<Tensor> cells = with_ghosts(basis).unbind();
    std::deque<Tensor> rows(cells.begin(), cells.end());
    for (int layer = 1; layer < margin; ++layer) {
      rows.push_front((2 - values) * rows[0] - rows[1]);
      rows.push_back((2 - values) * rows.back() - rows[rows.size() - 2]);
    }
    continuations_[index] = at::stack(std::vector(rows.begin(), rows.end())).matmul(basis.t()).to(options);
    bases_[index] = basis.to(options).contiguous();
    eigenvalues[index] = values.clamp_min(0).to(options);
  }
  eigenvalues_ = eigenvalues[0] + eigenvalues[1].unsqueeze(1);
}

Tensor Modes::amplitudes(const Tensor& fields) const {
  return bases_[1].t().matmul(fields.matmul(bases_[0]));
}

Tensor Modes::fields(const Tensor& amplitudes) const {
  return bases_[1].matmul(amplitudes.matmul(bases_[0].t()));
}

Tensor Modes::continued(const Tensor& fields) const {
  return continuations_[1].matmul(fields.matmul(continuations_[0].t()));
}

}  // namespace equipde::pinn
