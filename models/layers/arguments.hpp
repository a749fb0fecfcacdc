// The checks that several layers make of their tensors. `user` names the layer in the InputError.
#pragma once

#include <ATen/core/Tensor.h>
#include <fmt/format.h>

#include <string>
#include <vector>

#include "data/error.hpp"

namespace equipde {

/// Such as "2, 8, 30, 41". While a layer is traced, sizes may be symbols.
[[nodiscard]] inline std::string sizes_text(const at::Tensor& tensor) {
  std::vector<std::string> sizes;
  for (const c10::SymInt& size : tensor.sym_sizes()) sizes.push_back(c10::str(size));
  return fmt::format("{}", fmt::join(sizes, ", "));
}

inline void require_sizes(const at::Tensor& tensor, at::IntArrayRef sizes, const char* user,
                          const char* what) {
  if (tensor.sym_sizes() == c10::fromIntArrayRefSlow(sizes)) return;
  throw InputError(
      user, fmt::format("needs {} shaped [{}], not [{}]", what, fmt::join(sizes, ", "), sizes_text(tensor)));
}

inline void require_window_fits(const at::Tensor& fields, int window, int padding, const char* user) {
  const int least = window - 2 * padding;
  if (fields.sym_size(0) > 0 && fields.sym_size(-2) >= least && fields.sym_size(-1) >= least) return;
  throw InputError(user, fmt::format("a window of {} cells leaves nothing of fields shaped [{}]", window,
                                     sizes_text(fields)));
}

/// `fields` in the precision of a layer's parameters. Only the 16 bits that autocast gives are converted.
[[nodiscard]] inline at::Tensor in_precision_of(const at::Tensor& parameters, const at::Tensor& fields,
                                                const char* user) {
  const at::ScalarType type = parameters.scalar_type();
  const bool convertible = fields.scalar_type() == at::kHalf || fields.scalar_type() == at::kBFloat16;
  if ((fields.scalar_type() != type && !convertible) || fields.device() != parameters.device()) {
    throw InputError(
        user, fmt::format("has {} weights on {}, but was given {} fields on {}", toString(type),
                          parameters.device().str(), toString(fields.scalar_type()), fields.device().str()));
  }
  return fields.scalar_type() == type ? fields : fields.to(type);
}

}  // namespace equipde
