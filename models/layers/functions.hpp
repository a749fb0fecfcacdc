// What the layers compute, as functions of their parameters. The C++ and Python modules share them.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "models/layers/field_type.hpp"

namespace equipde {

enum class Padding : std::uint8_t {
  same,      ///< Zeros around the input, so that the output has its size.
  valid,     ///< None: the output loses window / 2 cells on each side.
  circular,  ///< The input's periodic continuation, so that the output has its size.
};

/// A lifting if `input` is on the plane, and a representative group convolution if it is on the group.
class Filtering {
 public:
  /// The output is on the group. `window` is odd. A `stride` keeps every so many rows and columns of it, from
  /// the first.
  Filtering(FieldType input, Representation output, int window, Padding padding, int stride = 1);

  [[nodiscard]] const FieldType& input() const { return input_; }
  [[nodiscard]] const FieldType& output() const { return output_; }

  /// Float32 weights that keep the variance of white noise through a ReLU. They are
  /// [output channels, input channels, functions], with the group's order before `functions` in a group
  /// convolution.
  [[nodiscard]] at::Tensor initial_weights(std::uint64_t seed, std::uint64_t stream) const;

  /// `bias` has one entry for each output channel, or is undefined.
  [[nodiscard]] at::Tensor apply(const at::Tensor& fields, const at::Tensor& weights,
                                 const at::Tensor& bias) const;

 private:
  [[nodiscard]] const char* name() const;
  [[nodiscard]] std::vector<std::int64_t> weight_sizes() const;
  [[nodiscard]] at::Tensor lift_fields(const at::Tensor& fields, const at::Tensor& weights) const;
  [[nodiscard]] at::Tensor convolve_scalars(const at::Tensor& fields, const at::Tensor& weights) const;
  [[nodiscard]] at::Tensor with_mirror_images(const at::Tensor& weights) const;

  FieldType input_;
  FieldType output_;
  int window_;
  int padding_;
  bool circular_;
  int stride_;
};

/// Throws InputError unless `type` suits a group convolution if `on_group`, and otherwise a lifting.
void require_domain(const FieldType& type, bool on_group);

enum class Pooling : std::uint8_t { mean, max };

/// Throws InputError, naming `user`, if a pointwise function of such fields would not be equivariant.
void require_pointwise(const FieldType& type, const char* user);

/// The type on the plane that pooling gives. Throws InputError if that would not be equivariant.
[[nodiscard]] FieldType pooled_type(const FieldType& type, Pooling pooling);

[[nodiscard]] at::Tensor pool_orientations(const FieldType& type, const at::Tensor& fields, Pooling pooling);

/// Scales each field v by sigmoid(|v|² + bias), with one bias for each field.
[[nodiscard]] at::Tensor gate_by_norm(const FieldType& type, const at::Tensor& fields,
                                      const at::Tensor& bias);

/// Throws InputError unless layer `position` of a sequence, counted from 0, takes what it is given.
void require_chained(const FieldType& given, const FieldType& taken, std::int64_t position);

}  // namespace equipde
