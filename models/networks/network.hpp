// The paper's deep networks: lifting, group convolutions, rectifiers and pooling over orientations.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "data/formats/model_file.hpp"
#include "models/layers/layers.hpp"
#include "models/networks/presets.hpp"

namespace equipde {

/// Two towers of layers, whose outputs are multiplied and pooled. The slope tower cannot see a constant, the
/// curvature tower cannot see a plane, and neither has biases. So for any weights each invariant ignores what
/// it should, and scales with its own power of a positive amplitude.
class DeepNetwork : public torch::nn::Module {
 public:
  DeepNetwork(const Architecture& architecture, std::uint64_t seed);

  /// In float64. Throws InputError, with `where` as the place, unless the weights are those of such a
  /// network.
  [[nodiscard]] static std::shared_ptr<DeepNetwork> load(const ModelFile& model, const std::string& where);

  /// From [batch, 1, y, x] to [batch, 4, y - 2 · reach, x - 2 · reach]: grad_sq, lap, grad_hess_grad and
  /// hess_sq, for unit spacing.
  [[nodiscard]] at::Tensor forward(const at::Tensor& fields) const;

  [[nodiscard]] int reach() const { return slope_->reach(); }
  [[nodiscard]] std::int64_t weight_count() const;

 private:
  std::shared_ptr<Sequential> slope_;
  std::shared_ptr<Sequential> curvature_;
};

}  // namespace equipde
