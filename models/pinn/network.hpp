// The PINN's network: from the rates at the start of a step to the changes within it.
#pragma once

#include <memory>
#include <vector>

#include "models/layers/layers.hpp"
#include "models/pinn/design.hpp"

namespace equipde::pinn {

/// An input is [batch, signals + context, y, x].
struct Channels {
  int signals = 0;
  int context = 0;
  int outputs = 0;
  bool is_linear = true;  ///< Whether the outputs are linear in the signals.
};

/// A residual stack of group convolutions without biases carries the signals, so that no rate means no
/// change. Gates, which are functions of the context, scale the input of each convolution.
class Network : public torch::nn::Module {
 public:
  Network(const Design& design, const Channels& channels, std::uint64_t seed);

  /// The output loses the design's reach at each edge.
  [[nodiscard]] at::Tensor forward(const at::Tensor& input) const;

 private:
  [[nodiscard]] at::Tensor run_layers(const at::Tensor& input) const;

  Channels channels_;
  int radius_;
  bool is_symmetrized_;
  std::shared_ptr<Lifting> lifting_;
  std::shared_ptr<Lifting> context_lifting_;  ///< Null without a context, like the gates.
  std::vector<std::shared_ptr<GroupConvolution>> convolutions_;
  std::vector<std::shared_ptr<GroupConvolution>> gates_;
  std::vector<std::shared_ptr<GroupConvolution>> mixers_;  ///< Each adds to the context, between two layers.
};

}  // namespace equipde::pinn
