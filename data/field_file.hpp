// Reads a field from any of the formats that users bring.
#pragma once

#include <filesystem>
#include <string>

#include "data/field.hpp"

namespace equipde {

/// A `.npy`, `.csv` or `.png` file, `FILE.h5:/dataset`, or one frame of a stack: `FILE.h5:/dataset[-1]`.
struct FieldSource {
  /// A relative file is taken from `folder`.
  explicit FieldSource(const std::string& text, const std::filesystem::path& folder = {});

  std::filesystem::path file;
  std::string dataset;  ///< Empty unless one was named.
};

/// At least one cell, all finite. Throws InputError, with the position of the fault where it has one.
[[nodiscard]] Field read_field(const FieldSource& source);

}  // namespace equipde
