#include "models/networks/network.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <algorithm>

#include "data/error.hpp"
#include "models/layers/group_convolution.hpp"
#include "models/learning/tensors.hpp"

namespace equipde {
namespace {

using at::Tensor;

constexpr int window = 5;
constexpr int curvature_factors = 3;

enum class Blindness : std::uint8_t { constants, planes };

/// A lifting of one scalar, whose filters are projected onto those that give zero on constants or planes.
class BlindLifting : public Layer {
 public:
  BlindLifting(Filtering filtering, Blindness blindness, WeightSeed seed)
      : Layer(filtering.input(), filtering.output(), window / 2), filtering_(std::move(filtering)) {
    weight_ = register_parameter("weight", filtering_.initial_weights(seed.seed, seed.stream));
    // A turn only mixes a filter's responses to x and y, so one orientation speaks for all.
    const Tensor basis = turned_basis(input_type().orientations(), window, at::kDouble)[0].flatten(1);
    const Tensor x = at::linspace(-1, 1, window, at::kDouble).expand({window, window});
    const Tensor monomials = at::stack({at::ones_like(x), x, x.t()}).flatten(1);
    const Tensor moments = monomials.slice(0, 0, blindness == Blindness::planes ? 3 : 1).matmul(basis.t());
    const Tensor unwanted = moments / moments.norm(2, 1, /*keepdim=*/true);  // Orthogonal, by symmetry.
    projection_ = at::eye(basis.size(0), at::kDouble) - unwanted.t().matmul(unwanted);
  }

  [[nodiscard]] Tensor forward(const Tensor& fields) const override {
    return filtering_.apply(fields, weight_.matmul(projection_.to(weight_.options())), {});
  }

 private:
  Filtering filtering_;
  Tensor weight_;
  Tensor projection_;  ///< Not a buffer, which a spell in float32 would round.
};

/// Without the leak, the few channels of a small plain network die in training.
class LeakyRectifier : public Layer {
 public:
  explicit LeakyRectifier(const FieldType& type) : Layer(type, type) {
    require_pointwise(type, "a rectifier");
  }

  [[nodiscard]] Tensor forward(const Tensor& fields) const override { return at::leaky_relu(fields, 0.3); }
};

std::shared_ptr<Sequential> make_tower(int orientations, Blindness blindness, std::vector<int> widths,
                                       int outputs, std::uint64_t seed) {
  const FieldType scalar = FieldType::on_plane(orientations, Representation::trivial());
  auto tower = std::make_shared<Sequential>(scalar);
  const auto next_seed = [&] {
    return WeightSeed{seed, 2 * tower->layers().size() + static_cast<std::uint64_t>(blindness)};
  };
  tower->add(std::make_shared<BlindLifting>(
      Filtering(scalar, Representation::trivial(widths[0]), window, Padding::valid), blindness, next_seed()));
  widths.push_back(outputs);
  for (std::size_t layer = 1; layer < widths.size(); ++layer) {
    const FilterOptions options{layer + 1 == widths.size() ? 1 : window, Padding::valid, /*bias=*/false};
    tower->add(std::make_shared<LeakyRectifier>(tower->output_type()));
    const auto convolution = std::make_shared<GroupConvolution>(
        tower->output_type(), Representation::trivial(widths[layer]), options, next_seed());
    convolution->weight.detach().mul_(0.5);  // The default suits white noise, and amplifies smooth fields.
    tower->add(convolution);
  }
  return tower;
}

/// The output fields of each of a tower's layers that have weights.
std::vector<int> stored_widths(const ModelFile& model, const char* tower, const std::string& where) {
  constexpr std::size_t most_layers = 8;
  constexpr std::size_t most_fields = 256;
  std::vector<int> widths;
  while (widths.size() < most_layers) {
    const auto found = model.weights.find(fmt::format("{}.{}.weight", tower, 2 * widths.size()));
    if (found == model.weights.end()) break;
    const auto& shape = found->second.shape;
    if (shape.empty() || shape[0] == 0 || shape[0] > most_fields) {
      throw InputError(where, fmt::format("damaged model: {} has the wrong shape", found->first));
    }
    widths.push_back(static_cast<int>(shape[0]));
  }
  return widths;
}

}  // namespace

DeepNetwork::DeepNetwork(const Architecture& architecture, std::uint64_t seed) {
  const auto& [orientations, slope_widths, curvature_widths, heads] = architecture;
  slope_ =
      register_module("slope", make_tower(orientations, Blindness::constants, slope_widths, heads, seed));
  curvature_ = register_module("curvature", make_tower(orientations, Blindness::planes, curvature_widths,
                                                       curvature_factors * heads, seed));
}

std::shared_ptr<DeepNetwork> DeepNetwork::load(const ModelFile& model, const std::string& where) {
  const auto preset = std::ranges::find(presets(), model.kind, &Preset::model);
  if (preset == presets().end()) {
    throw InputError(where, fmt::format(R"(this is a "{}" model, not se2-cnn or r2-cnn)", model.kind));
  }
  std::vector<int> slope = stored_widths(model, "slope", where);
  std::vector<int> curvature = stored_widths(model, "curvature", where);
  if (slope.size() < 2 || slope.size() != curvature.size()) {
    throw InputError(where, "damaged model: a layer is missing");
  }
  const int heads = slope.back();
  slope.pop_back();
  curvature.pop_back();
  auto network = std::make_shared<DeepNetwork>(
      Architecture{preset->architecture.orientations, std::move(slope), std::move(curvature), heads}, 0);
  network->to(at::kDouble);
  load_arrays(model.weights, parameters_of(*network), where);
  return network;
}

Tensor DeepNetwork::forward(const Tensor& fields) const {
  // Dimension 1 runs over heads and orientations, so the mean over it is the pooling.
  const Tensor slope_squared = slope_->forward(fields).flatten(1, 2).square();
  const auto curvatures = curvature_->forward(fields).flatten(1, 2).chunk(curvature_factors, 1);
  return at::stack({slope_squared, curvatures[0], slope_squared * curvatures[1], curvatures[2].square()}, 1)
      .mean(2);
}

std::int64_t DeepNetwork::weight_count() const {
  std::int64_t count = 0;
  for (const Tensor& weights : parameters()) count += weights.numel();
  return count;
}

}  // namespace equipde
