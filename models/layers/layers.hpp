// Equivariant layers as LibTorch modules. Each is built from the type of its input, and a constructor throws
// InputError rather than break equivariance.
//
//   Sequential network(FieldType::on_plane(8, Representation::trivial()), /*seed=*/1);
//   network.lift(Representation::trivial(16), {.window = 5})
//       .activate(Activation::relu)
//       .convolve(Representation::irreducible(1), {.window = 3, .padding = Padding::valid})
//       .pool(Pooling::mean);
//   at::Tensor vectors = network.forward(images);  // [batch, 1, y, x] to [batch, 2, y - 2, x - 2]
//
// Parameters start as float32 on the CPU, and `to` changes precision and device.
#pragma once

#include <torch/nn/module.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "models/layers/field_type.hpp"
#include "models/layers/functions.hpp"
#include "models/layers/regularization.hpp"
#include "models/layers/resampling.hpp"

namespace equipde {

class Layer : public torch::nn::Module {
 public:
  [[nodiscard]] virtual at::Tensor forward(const at::Tensor& fields) const = 0;

  [[nodiscard]] const FieldType& input_type() const { return input_; }
  [[nodiscard]] const FieldType& output_type() const { return output_; }
  /// How many of the input's cells each way an output cell depends on, at most.
  [[nodiscard]] int reach() const { return reach_; }

 protected:
  /// `spacing` is that of the output's cells, in the input's.
  Layer(FieldType input, FieldType output, int reach = 0, double spacing = 1);

  /// Makes this layer end as `next` does.
  void extend_by(const Layer& next);

 private:
  FieldType input_;
  FieldType output_;
  int reach_;
  double spacing_;
};

struct FilterOptions {
  int window = 5;  ///< Odd.
  Padding padding = Padding::same;
  bool bias = true;  ///< It starts at zero.
  int stride = 1;
};

/// The initial weights depend on this alone.
struct WeightSeed {
  std::uint64_t seed = 0;
  std::uint64_t stream = 0;  ///< Tells the layers of one network apart.
};

/// What lifting and group convolution share. The parameters are "weight" and, if asked for, "bias".
class FilterLayer : public Layer {
 public:
  [[nodiscard]] at::Tensor forward(const at::Tensor& fields) const override;

  at::Tensor weight;
  at::Tensor bias;

 protected:
  FilterLayer(Filtering filtering, const FilterOptions& options, WeightSeed seed);

 private:
  Filtering filtering_;
};

/// From the plane to the group: correlation with each filter at every element of the group.
class Lifting : public FilterLayer {
 public:
  Lifting(const FieldType& input, Representation output, const FilterOptions& options = {},
          WeightSeed seed = {});
};

/// The representative group convolution. With N = 1 it is a plain convolution with free filters.
class GroupConvolution : public FilterLayer {
 public:
  GroupConvolution(const FieldType& input, Representation output, const FilterOptions& options = {},
                   WeightSeed seed = {});
};

/// From the group to the plane, keeping the representation. The maximum needs trivial or regular fields.
class OrientationPooling : public Layer {
 public:
  explicit OrientationPooling(const FieldType& input, Pooling pooling = Pooling::mean);
  [[nodiscard]] at::Tensor forward(const at::Tensor& fields) const override;

 private:
  Pooling pooling_;
};

/// The mean or maximum over windows of cells.
class SpatialPooling : public Layer {
 public:
  explicit SpatialPooling(const FieldType& type, const PoolingOptions& options = {});
  [[nodiscard]] at::Tensor forward(const at::Tensor& fields) const override;

 private:
  PoolingOptions options_;
};

/// Splits each cell into smaller ones, for fields of any representation.
class Upsampling : public Layer {
 public:
  explicit Upsampling(const FieldType& type, const UpsamplingOptions& options = {});
  [[nodiscard]] at::Tensor forward(const at::Tensor& fields) const override;

 private:
  UpsamplingOptions options_;
};

/// For fields of any representation. The parameters are "weight" and "bias", and the buffers "running_mean"
/// and "running_var".
class BatchNormalization : public Layer {
 public:
  explicit BatchNormalization(const FieldType& type, const NormalizationOptions& options = {});
  [[nodiscard]] at::Tensor forward(const at::Tensor& fields) const override;

  NormalizationState state;

 private:
  NormalizationOptions options_;
};

/// Zeroes whole fields of any representation at random, in training.
class Dropout : public Layer {
 public:
  explicit Dropout(const FieldType& type, const DropoutOptions& options = {});
  [[nodiscard]] at::Tensor forward(const at::Tensor& fields) const override;

 private:
  DropoutOptions options_;
};

enum class Activation : std::uint8_t { relu, elu, gelu, silu, softplus, tanh, square };

/// A function of each value, for trivial and regular fields.
class Nonlinearity : public Layer {
 public:
  Nonlinearity(const FieldType& type, Activation activation);
  [[nodiscard]] at::Tensor forward(const at::Tensor& fields) const override;

 private:
  Activation activation_;
};

/// v · sigmoid(|v|² + bias), for fields of any representation. The parameter is "bias".
class NormNonlinearity : public Layer {
 public:
  explicit NormNonlinearity(const FieldType& type);
  [[nodiscard]] at::Tensor forward(const at::Tensor& fields) const override;

  at::Tensor bias;
};

/// Layers in a row, named by their position: the parameters are "0.weight", "0.bias", "2.weight", ...
class Sequential : public Layer {
 public:
  explicit Sequential(const FieldType& input, std::uint64_t seed = 0);
  [[nodiscard]] at::Tensor forward(const at::Tensor& fields) const override;

  /// Throws InputError unless `layer` takes the present output type.
  Sequential& add(std::shared_ptr<Layer> layer);

  // Each adds a layer that takes the present output type.
  Sequential& lift(Representation output, const FilterOptions& options = {});
  Sequential& convolve(Representation output, const FilterOptions& options = {});
  Sequential& activate(Activation activation);
  Sequential& gate();
  Sequential& pool(Pooling pooling = Pooling::mean);
  Sequential& pool_cells(const PoolingOptions& options = {});
  Sequential& upsample(const UpsamplingOptions& options = {});
  Sequential& normalize(const NormalizationOptions& options = {});
  Sequential& drop(const DropoutOptions& options = {});

  /// The same layers, not copies, from `first` up to `end`. Throws InputError if there are none.
  [[nodiscard]] std::shared_ptr<Sequential> slice(std::size_t first, std::size_t end) const;

  [[nodiscard]] const std::vector<std::shared_ptr<Layer>>& layers() const { return layers_; }

 private:
  std::uint64_t seed_;
  std::vector<std::shared_ptr<Layer>> layers_;
};

}  // namespace equipde
