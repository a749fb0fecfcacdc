#include "models/pinn/network.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include "models/constraints/symmetry.hpp"
#include "models/tensors/tensor_system.hpp"

namespace equipde::pinn {

using at::Tensor;

Network::Network(const Design& design, const Channels& channels, std::uint64_t seed)
    : channels_(channels),
      radius_(design.window / 2),
      is_symmetrized_(design.network == PinnOptions::Network::symmetrized) {
  const int orientations = design.network == PinnOptions::Network::group ? 4 : 1;
  const auto scalars = [](int count) { return Representation::trivial(count); };
  const Representation hidden = scalars(design.channels / orientations);
  const FieldType on_group = FieldType::on_group(orientations, hidden);
  const FilterOptions wide{.window = design.window, .padding = Padding::valid, .bias = false};
  const auto next_seed = [&] { return WeightSeed{seed, children().size()}; };
  // The layers' own initial weights suit ReLUs. These start near no change, with every gate open.
  const auto add = [&](const std::string& name, const auto& layer, double scale) {
    layer->weight.detach().mul_(scale);
    return register_module(name, layer);
  };
  const auto add_lifting = [&](const std::string& name, int inputs, const FilterOptions& options) {
    const FieldType input = FieldType::on_plane(orientations, scalars(inputs));
    return add(name, std::make_shared<Lifting>(input, hidden, options, next_seed()), 0.7);
  };

  lifting_ = add_lifting("lifting", channels.signals, wide);
  if (channels.context > 0) {
    context_lifting_ = add_lifting("context", channels.context + (channels.is_linear ? 0 : channels.signals),
                                   {.window = design.window, .padding = Padding::valid});
  }
  for (int layer = 1; layer < design.layers; ++layer) {
    const bool is_last = layer + 1 == design.layers;
    const Representation output = is_last ? scalars(channels.outputs) : hidden;
    convolutions_.push_back(add(fmt::format("convolution{}", layer),
                                std::make_shared<GroupConvolution>(on_group, output, wide, next_seed()),
                                is_last ? 0.01 : 0.3));
    if (!context_lifting_) continue;
    const FilterOptions pointwise{.window = 1, .bias = false};
    gates_.push_back(add(fmt::format("gate{}", layer),
                         std::make_shared<GroupConvolution>(on_group, hidden, pointwise, next_seed()), 0.1));
    if (is_last) continue;
    const FieldType seen = FieldType::on_group(orientations, channels.is_linear ? hidden : hidden + hidden);
    mixers_.push_back(
        add(fmt::format("mixer{}", layer),
            std::make_shared<GroupConvolution>(seen, hidden, FilterOptions{.window = 1}, next_seed()), 0.5));
  }
}

Tensor Network::forward(const Tensor& input) const {
  if (!is_symmetrized_) return run_layers(input);
  static const auto turns = constraints::Symmetry::quarter_turns();
  return constraints::symmetrized([this](const Tensor& turned) { return run_layers(turned); }, turns)(input);
}

Tensor Network::run_layers(const Tensor& input) const {
  Tensor hidden = lifting_->forward(input.narrow(1, 0, channels_.signals));
  Tensor context;
  if (context_lifting_)
    context = context_lifting_->forward(input.slice(1, channels_.is_linear ? channels_.signals : 0)).tanh();
  for (std::size_t layer = 0;; ++layer) {
    const Tensor gated = context.defined() ? hidden.addcmul(hidden, gates_[layer]->forward(context)) : hidden;
    const Tensor output = convolutions_[layer]->forward(gated);
    if (layer + 1 == convolutions_.size())
      return pool_orientations(convolutions_[layer]->output_type(), output, Pooling::mean);
    hidden = cropped(hidden, radius_) + output;
    if (!context.defined()) continue;
    context = cropped(context, radius_);
    context = context +
              mixers_[layer]->forward(channels_.is_linear ? context : at::cat({context, hidden}, 1)).tanh();
  }
}

}  // namespace equipde::pinn
