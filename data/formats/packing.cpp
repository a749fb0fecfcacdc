#include "data/formats/packing.hpp"

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace equipde {

Packing::Packing(const Attributes& attributes, double fill, int unsigned_bits)
    : marks_(attributes("_FillValue")), wrap_(unsigned_bits > 0 ? std::ldexp(1, unsigned_bits) : 0) {
  // Bytes have no default mark, and any other fill is a value that its writer chose.
  constexpr std::array<double, 6> defaults{NC_FILL_SHORT,
                                           NC_FILL_USHORT,
                                           NC_FILL_INT,
                                           NC_FILL_UINT,
                                           static_cast<double>(NC_FILL_INT64),
                                           static_cast<double>(NC_FILL_UINT64)};
  if (marks_.empty() && std::ranges::count(defaults, fill) > 0) marks_.push_back(fill);
  marks_.push_back(NC_FILL_DOUBLE);
  for (const double mark : attributes("missing_value")) marks_.push_back(mark);
  for (const double scale : attributes("scale_factor")) scale_ = scale;
  for (const double offset : attributes("add_offset")) offset_ = offset;
}

void Packing::unpack(std::span<double> values) const {
  for (double& value : values) {
    // A mark and the values may be stored in different precisions.
    const auto is_mark = [&](double mark) {
      return value == mark || value == static_cast<float>(mark) ||
             (mark != 0 && static_cast<float>(value) == mark);
    };
    if (std::ranges::any_of(marks_, is_mark)) value = NAN;
    if (wrap_ > 0 && value < 0) value += wrap_;
    if (scale_ != 1 || offset_ != 0) value = value * scale_ + offset_;
  }
}

}  // namespace equipde
