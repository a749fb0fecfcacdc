#include "models/layers/layers.hpp"

#include <ATen/ATen.h>
#include <fmt/format.h>

#include <cmath>

#include "data/error.hpp"

namespace equipde {
namespace {

using at::Tensor;

Filtering filtering_from(bool group, const FieldType& input, Representation output,
                         const FilterOptions& options) {
  require_domain(input, group);
  return {input, std::move(output), options.window, options.padding, options.stride};
}

}  // namespace

Layer::Layer(FieldType input, FieldType output, int reach, double spacing)
    : input_(std::move(input)), output_(std::move(output)), reach_(reach), spacing_(spacing) {}

void Layer::extend_by(const Layer& next) {
  output_ = next.output_;
  reach_ += static_cast<int>(std::ceil(spacing_ * next.reach_));
  spacing_ *= next.spacing_;
}

FilterLayer::FilterLayer(Filtering filtering, const FilterOptions& options, WeightSeed seed)
    : Layer(filtering.input(), filtering.output(), options.window / 2, options.stride),
      filtering_(std::move(filtering)) {
  weight = register_parameter("weight", filtering_.initial_weights(seed.seed, seed.stream));
  if (options.bias) bias = register_parameter("bias", weight.new_zeros({weight.size(0)}));
}

Tensor FilterLayer::forward(const Tensor& fields) const { return filtering_.apply(fields, weight, bias); }

Lifting::Lifting(const FieldType& input, Representation output, const FilterOptions& options, WeightSeed seed)
    : FilterLayer(filtering_from(/*group=*/false, input, std::move(output), options), options, seed) {}

GroupConvolution::GroupConvolution(const FieldType& input, Representation output,
                                   const FilterOptions& options, WeightSeed seed)
    : FilterLayer(filtering_from(/*group=*/true, input, std::move(output), options), options, seed) {}

OrientationPooling::OrientationPooling(const FieldType& input, Pooling pooling)
    : Layer(input, pooled_type(input, pooling)), pooling_(pooling) {}

Tensor OrientationPooling::forward(const Tensor& fields) const {
  return pool_orientations(input_type(), fields, pooling_);
}

SpatialPooling::SpatialPooling(const FieldType& type, const PoolingOptions& options)
    : Layer(type, type, options.window / 2, options.stride), options_(options) {
  require_poolable(type, options);
}

Tensor SpatialPooling::forward(const Tensor& fields) const {
  return pool_cells(input_type(), fields, options_);
}

Upsampling::Upsampling(const FieldType& type, const UpsamplingOptions& options)
    : Layer(type, type, /*reach=*/1, 1.0 / options.factor), options_(options) {
  require_valid(options);
}

Tensor Upsampling::forward(const Tensor& fields) const { return upsample(input_type(), fields, options_); }

BatchNormalization::BatchNormalization(const FieldType& type, const NormalizationOptions& options)
    : Layer(type, type), options_(options) {
  require_valid(options);
  const auto filled = [&](float value) { return at::full({type.fields()}, value, at::kFloat); };
  state = {register_parameter("weight", filled(1)), register_parameter("bias", filled(0)),
           register_buffer("running_mean", filled(0)), register_buffer("running_var", filled(1))};
}

Tensor BatchNormalization::forward(const Tensor& fields) const {
  return normalize_batch(input_type(), fields, state, options_, is_training());
}

Dropout::Dropout(const FieldType& type, const DropoutOptions& options)
    : Layer(type, type), options_(options) {
  require_valid(options);
}

Tensor Dropout::forward(const Tensor& fields) const {
  return drop_fields(input_type(), fields, options_, is_training());
}

Nonlinearity::Nonlinearity(const FieldType& type, Activation activation)
    : Layer(type, type), activation_(activation) {
  require_pointwise(type, "a pointwise nonlinearity");
}

Tensor Nonlinearity::forward(const Tensor& fields) const {
  switch (activation_) {
    case Activation::relu:
      return fields.relu();
    case Activation::elu:
      return at::elu(fields);
    case Activation::gelu:
      return at::gelu(fields);
    case Activation::silu:
      return at::silu(fields);
    case Activation::softplus:
      return at::softplus(fields);
    case Activation::tanh:
      return fields.tanh();
    case Activation::square:
      break;
  }
  return fields.square();
}

NormNonlinearity::NormNonlinearity(const FieldType& type) : Layer(type, type) {
  bias = register_parameter("bias", at::zeros({type.fields()}, at::kFloat));
}

Tensor NormNonlinearity::forward(const Tensor& fields) const {
  return gate_by_norm(input_type(), fields, bias);
}

Sequential::Sequential(const FieldType& input, std::uint64_t seed) : Layer(input, input), seed_(seed) {}

Tensor Sequential::forward(const Tensor& fields) const {
  Tensor result = fields;
  for (const auto& layer : layers_) result = layer->forward(result);
  return result;
}

Sequential& Sequential::add(std::shared_ptr<Layer> layer) {
  require_chained(output_type(), layer->input_type(), std::ssize(layers_));
  extend_by(*layer);
  layers_.push_back(register_module(std::to_string(layers_.size()), std::move(layer)));
  return *this;
}

Sequential& Sequential::lift(Representation output, const FilterOptions& options) {
  return add(std::make_shared<Lifting>(output_type(), std::move(output), options,
                                       WeightSeed{seed_, layers_.size()}));
}

Sequential& Sequential::convolve(Representation output, const FilterOptions& options) {
  return add(std::make_shared<GroupConvolution>(output_type(), std::move(output), options,
                                                WeightSeed{seed_, layers_.size()}));
}

Sequential& Sequential::activate(Activation activation) {
  return add(std::make_shared<Nonlinearity>(output_type(), activation));
}

Sequential& Sequential::gate() { return add(std::make_shared<NormNonlinearity>(output_type())); }

Sequential& Sequential::pool(Pooling pooling) {
  return add(std::make_shared<OrientationPooling>(output_type(), pooling));
}

Sequential& Sequential::pool_cells(const PoolingOptions& options) {
  return add(std::make_shared<SpatialPooling>(output_type(), options));
}

Sequential& Sequential::upsample(const UpsamplingOptions& options) {
  return add(std::make_shared<Upsampling>(output_type(), options));
}

Sequential& Sequential::normalize(const NormalizationOptions& options) {
  return add(std::make_shared<BatchNormalization>(output_type(), options));
}

Sequential& Sequential::drop(const DropoutOptions& options) {
  return add(std::make_shared<Dropout>(output_type(), options));
}

std::shared_ptr<Sequential> Sequential::slice(std::size_t first, std::size_t end) const {
  if (first >= end || end > layers_.size()) {
    throw InputError("slice", fmt::format("needs some of the {} layers, not those from {} up to {}",
                                          layers_.size(), first, end));
  }
  auto part = std::make_shared<Sequential>(layers_[first]->input_type(), seed_);
  part->train(is_training());  // While it is empty, so that the layers keep their own modes.
  for (std::size_t position = first; position < end; ++position) part->add(layers_[position]);
  return part;
}

}  // namespace equipde
