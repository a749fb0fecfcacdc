// An array as a file stores it, in any format and with any number of axes. All functions throw InputError.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/field_file.hpp"

namespace equipde {

/// 16384 x 16384 cells, which take 2 GiB.
inline constexpr std::size_t max_field_cells = std::size_t{1} << 28;

/// Refuses a shape that is not (ny, nx), is empty, or is past the limit.
void require_field_shape(std::span<const std::size_t> shape, const std::string& where);

class StoredArray {
 public:
  using Shape = std::vector<std::size_t>;  ///< Extents or offsets, slowest axis first.

  virtual ~StoredArray() = default;

  [[nodiscard]] virtual Shape shape() const = 0;
  [[nodiscard]] virtual AxisLabels labels(std::size_t /*axis*/) const { return {}; }

  /// The block of `extent` elements from `offset` on, with NaN for those that are missing. At most two of the
  /// extents are above 1.
  virtual void read(const Shape& offset, const Shape& extent, std::span<double> values) const = 0;

  /// For messages, where the format has lines: ":LINE: column COLUMN".
  [[nodiscard]] virtual std::string place(const Shape& /*element*/) const { return ""; }
};

/// Two axes, in memory.
class MemoryArray : public StoredArray {
 public:
  MemoryArray(Field cells, std::array<AxisLabels, 2> axes = {});

  /// The values must outlive it.
  MemoryArray(std::size_t rows, std::size_t columns, std::span<const double> values,
              std::array<AxisLabels, 2> axes);

  [[nodiscard]] Shape shape() const override { return shape_; }
  [[nodiscard]] AxisLabels labels(std::size_t axis) const override { return axes_.at(axis); }
  void read(const Shape& offset, const Shape& extent, std::span<double> values) const override;

 private:
  Shape shape_;
  std::vector<double> owned_;
  std::span<const double> values_;
  std::array<AxisLabels, 2> axes_;
};

/// The part of a source's `dataset` before its slice, and the slice without its brackets.
struct DatasetName {
  explicit DatasetName(const std::string& dataset);

  std::string name;
  std::optional<std::string> slice;
};

/// A member of a file that holds several arrays.
struct Member {
  std::string name;
  bool could_be_field;
};

/// The member that `source` names or, if it names none, the only one that could be a field.
[[nodiscard]] std::string choose_member(const FieldSource& source, std::span<const Member> members);

/// The source as messages name it.
[[nodiscard]] std::string describe(const FieldSource& source);

/// Chooses the reader from the file's name.
[[nodiscard]] std::unique_ptr<StoredArray> open_array(const FieldSource& source);

// One reader for each format.
[[nodiscard]] std::unique_ptr<StoredArray> open_csv(const FieldSource& source);
[[nodiscard]] std::unique_ptr<StoredArray> open_esri(const FieldSource& source);
[[nodiscard]] std::unique_ptr<StoredArray> open_hdf5(const FieldSource& source);
[[nodiscard]] std::unique_ptr<StoredArray> open_netcdf3(const FieldSource& source);
[[nodiscard]] std::unique_ptr<StoredArray> open_npy(const FieldSource& source);
[[nodiscard]] std::unique_ptr<StoredArray> open_npz(const FieldSource& source);
[[nodiscard]] std::unique_ptr<StoredArray> open_png(const FieldSource& source);
[[nodiscard]] std::unique_ptr<StoredArray> open_tiff(const FieldSource& source);

}  // namespace equipde
