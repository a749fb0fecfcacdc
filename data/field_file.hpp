// Reads a field from any of the formats that users bring.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "data/base/field.hpp"

namespace equipde {

/// What a file says of one axis of an array. Each part may be absent.
struct AxisLabels {
  std::string name;
  std::vector<double> coordinates;  ///< Of the cells' centres.
  bool descends = false;            ///< As the rows of a picture do. Coordinates overrule it.
};

/// `FILE` or `FILE:/dataset`, either with a slice such as `[0, -1, :, :]`. docs/files.md lists the formats.
struct FieldSource {
  /// A relative file is taken from `folder`.
  explicit FieldSource(const std::string& text, const std::filesystem::path& folder = {});

  std::filesystem::path file;
  std::string dataset;  ///< Its name and its slice, as far as they were given.

  bool resample = false;           ///< Whether to fit it to a case's grid.
  bool coordinates = true;         ///< If not, they give only the direction of each axis.
  std::array<AxisLabels, 2> axes;  ///< Of an array that stands in for the file.
};

/// At least one cell, all finite. Throws InputError, with the position of the fault where it has one.
[[nodiscard]] Field read_field(const FieldSource& source);

}  // namespace equipde
