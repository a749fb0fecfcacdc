// Batch normalization and dropout, which act differently in training and in evaluation.
#pragma once

#include <ATen/core/Tensor.h>

#include "models/layers/field_type.hpp"

namespace equipde {

struct NormalizationOptions {
  double momentum = 0.1;  ///< A batch's share in the running statistics.
  double epsilon = 1e-5;  ///< Added to the variance.
};

/// Each has one entry for each field.
struct NormalizationState {
  at::Tensor weight;
  at::Tensor bias;
  at::Tensor running_mean;
  at::Tensor running_var;
};

void require_valid(const NormalizationOptions& options);

/// A field's statistics are taken over the batch, the grid, the group and its components. A field whose
/// components the group does more than reorder cannot be shifted: it is divided by its root mean square, and
/// its bias and mean are unused. Training updates the running statistics in place.
[[nodiscard]] at::Tensor normalize_batch(const FieldType& type, const at::Tensor& fields,
                                         const NormalizationState& state, const NormalizationOptions& options,
                                         bool training);

struct DropoutOptions {
  double probability = 0.5;
  bool per_cell = false;  ///< Whether each cell draws for itself, or each image once.
};

void require_valid(const DropoutOptions& options);

/// In training, zeroes fields at random, with all their components and orientations, and scales the others to
/// keep the expectation. The draws come from LibTorch's generator.
[[nodiscard]] at::Tensor drop_fields(const FieldType& type, const at::Tensor& fields,
                                     const DropoutOptions& options, bool training);

}  // namespace equipde
