// Reads a field from any of the formats that users bring.
#pragma once

#include <filesystem>
#include <string>

#include "data/base/field.hpp"

namespace equipde {

/// A `.npy`, `.csv` or `.png` file, `FILE.h5:/dataset`, or one frame of a stack: `FILE.h5:/dataset[-1]`.
struct FieldSource {
  /// A relative file is taken from `folder`.
  explicit FieldSource(const std::string& text, const std::filesystem::path& folder = {});

  std::filesystem::path file;
  std::string dataset;  ///< Empty unless one was named.
};

/// The rows of a field from `begin` up to `end`, as far as it has them.
struct FieldRows {
  int begin = 0;
  int end = 0;
  int height = 0;  ///< Of the whole field.
  Field cells;

  /// For a reader that has learnt the field's shape: makes room for the rows.
  void prepare(std::size_t nx, std::size_t ny);
};

/// Of a `.npy` or HDF5 file only these rows are read. Throws as `read_field` does.
[[nodiscard]] FieldRows read_field_rows(const FieldSource& source, int begin, int end);

/// At least one cell, all finite. Throws InputError, with the position of the fault where it has one.
[[nodiscard]] Field read_field(const FieldSource& source);

}  // namespace equipde
