// The CF conventions, by which netCDF and HDF5 files mark missing values and pack the others into integers.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace equipde {

class Packing {
 public:
  /// The numbers in the attribute of that name; none if it is absent or is text.
  using Attributes = std::function<std::vector<double>(const char* name)>;

  /// `fill` is what the cells hold that were never written. Where `_Unsigned` is set, `unsigned_bits` is the
  /// size of the signed type that stores the values.
  Packing(const Attributes& attributes, double fill, int unsigned_bits);

  /// Turns stored values into what they stand for, and missing ones into NaN.
  void unpack(std::span<double> values) const;

 private:
  std::vector<double> marks_;
  double wrap_;
  double scale_ = 1;
  double offset_ = 0;
};

}  // namespace equipde
