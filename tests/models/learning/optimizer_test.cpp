#include "models/learning/optimizer.hpp"

#include <ATen/ATen.h>
#include <gmock/gmock.h>

#include "data/error.hpp"

namespace equipde {
namespace {

/// A linear map, fitted to noise that is mixed by a Hilbert matrix, whose condition number is 15514.
struct HilbertFit {
  static constexpr std::int64_t steps = 600;
  at::Tensor index = at::arange(4, at::kDouble);
  at::Tensor hilbert = 1 / (index + index.unsqueeze(1) + 1);
  at::Tensor answer = at::arange(12, at::kDouble).square().sin().view({3, 2, 2});
  at::Tensor weights = at::zeros_like(answer).requires_grad_();
  Optimizer optimizer;

  explicit HilbertFit(std::int64_t largest_basis)
      : optimizer({{"w", weights}}, {steps, 0.1}, largest_basis) {}

  void run(std::int64_t first, std::int64_t last) {
    for (std::int64_t step = first; step < last; ++step) {
      const at::Tensor inputs =
          hilbert.matmul((at::arange(32, at::kDouble) + 32 * step).square().sin().view({4, 8}));
      optimizer.descend((weights - answer).view({3, 4}).matmul(inputs).norm(), step);
    }
  }

  [[nodiscard]] double error() const {
    return (weights - answer).view({3, 4}).matmul(hilbert).norm().item<double>();
  }
};

TEST(Optimizer, GetsFurtherThanAdamOnAnIllConditionedFit) {
  HilbertFit turned(4), adam(0);
  const double start = adam.error();
  turned.run(0, HilbertFit::steps);
  adam.run(0, HilbertFit::steps);
  EXPECT_LT(adam.error(), start / 30);
  EXPECT_LT(turned.error(), adam.error() / 3);
}

TEST(Optimizer, GoesOnExactlyFromItsSavedState) {
  HilbertFit whole(4), resumed(4);
  whole.run(0, 30);
  load_arrays(to_arrays({{"w", whole.weights}}), {{"w", resumed.weights}}, "m.h5");
  load_arrays(to_arrays(whole.optimizer.state()), resumed.optimizer.state(), "m.h5");
  whole.run(30, 70);
  resumed.run(30, 70);
  EXPECT_TRUE(whole.weights.equal(resumed.weights));
}

TEST(NamedArrays, MustMatchTheirTensors) {
  const NamedTensors tensors{{"w", at::zeros({2, 3})}};
  EXPECT_THROW(load_arrays({}, tensors, "m.h5"), InputError);
  EXPECT_THROW(load_arrays(to_arrays({{"w", at::zeros({3, 2})}}), tensors, "m.h5"), InputError);
  EXPECT_THROW(load_arrays(to_arrays(tensors), {}, "m.h5"), InputError);
}

}  // namespace
}  // namespace equipde
