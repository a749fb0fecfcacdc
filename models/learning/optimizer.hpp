// The optimizer of the deep networks: SOAP, which is Adam in the eigenvectors of the gradients' covariance.
#pragma once

#include <cstdint>
#include <vector>

#include "models/learning/tensors.hpp"

namespace equipde {

/// The learning rate rises over the first twentieth of the steps, and then falls linearly to zero.
struct Schedule {
  std::int64_t steps = 1;
  double peak_rate = 1e-2;

  [[nodiscard]] double rate(std::int64_t step) const;
};

class Optimizer {
 public:
  /// A parameter's axes are merged into groups of at most `largest_basis` elements, and each group gets a
  /// basis of its own. With 0 this is plain Adam.
  Optimizer(const NamedTensors& parameters, Schedule schedule, std::int64_t largest_basis = 256);

  /// Backpropagates `loss`, and takes step number `step` of the schedule, counted from 0.
  void descend(const at::Tensor& loss, std::int64_t step);

  /// All that it remembers, sharing its memory: for `to_arrays` and `load_arrays`.
  [[nodiscard]] NamedTensors state() const;

 private:
  struct Axis {
    std::int64_t index;
    at::Tensor covariance;
    at::Tensor basis;  ///< Its columns are the covariance's eigenvectors, as of the last refresh.
  };

  struct Slot {
    std::string name;
    at::Tensor parameter;
    at::Tensor mean;    ///< Of the gradient, with merged axes.
    at::Tensor square;  ///< Its mean square, in the axes' bases.
    std::vector<Axis> axes;

    void update(const at::Tensor& gradient, double rate, std::int64_t count);
    void refresh_bases();
  };

  std::vector<Slot> slots_;
  Schedule schedule_;
};

}  // namespace equipde
