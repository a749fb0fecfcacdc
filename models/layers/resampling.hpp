// Changes of a grid's resolution. They treat all channels and orientations alike.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "models/layers/field_type.hpp"
#include "models/layers/functions.hpp"

namespace equipde {

struct PoolingOptions {
  Pooling pooling = Pooling::mean;  ///< The maximum needs trivial or regular fields.
  int window = 2;
  int stride = window;
};

/// Throws InputError unless `options` are valid, and keep fields of `type` equivariant.
void require_poolable(const FieldType& type, const PoolingOptions& options);

/// Windows start at cell 0, and the cells that fill no last window are left out.
[[nodiscard]] at::Tensor pool_cells(const FieldType& type, const at::Tensor& fields,
                                    const PoolingOptions& options);

enum class Interpolation : std::uint8_t { bilinear, nearest };

struct UpsamplingOptions {
  int factor = 2;
  Interpolation interpolation = Interpolation::bilinear;
  bool circular = false;  ///< Whether to interpolate across periodic edges. Otherwise edge values continue.
};

void require_valid(const UpsamplingOptions& options);

/// Splits each cell into `factor` by `factor` cells, and interpolates at their centres.
[[nodiscard]] at::Tensor upsample(const FieldType& type, const at::Tensor& fields,
                                  const UpsamplingOptions& options);

}  // namespace equipde
