// Filters written out cell by cell, and group convolution as one ordinary convolution with them.
#pragma once

#include <ATen/Context.h>
#include <ATen/core/Tensor.h>

#include <mutex>

#include "kernels/group_convolution.hpp"
#include "models/layers/trilinear.hpp"

namespace equipde {

/// One pass, on arguments that have `shape`.
[[nodiscard]] at::Tensor convolve_densely(Pass pass, const ConvolutionShape& shape, const at::Tensor& first,
                                          const at::Tensor& second);

/// LibTorch lets cuDNN round to TF32's 10 bits by default, which ruins derivatives. While this lives, cuDNN
/// follows the setting for matrix products instead, which is off unless the user turns it on.
class Tf32OnlyIfAsked {
 public:
  Tf32OnlyIfAsked();
  ~Tf32OnlyIfAsked();
  Tf32OnlyIfAsked(const Tf32OnlyIfAsked&) = delete;
  Tf32OnlyIfAsked& operator=(const Tf32OnlyIfAsked&) = delete;

 private:
  std::unique_lock<std::mutex> lock_;  ///< The setting is one for all threads.
  at::Float32Precision saved_;
};

}  // namespace equipde
