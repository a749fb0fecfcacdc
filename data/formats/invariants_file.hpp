// The file that `equipde invariants` writes: named fields on one grid.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "data/base/field.hpp"

namespace equipde {

struct InvariantsOrigin {
  std::string field;
  std::string operator_identity;
  double spacing = 1;
  bool periodic = false;
};

/// One float64 dataset per name, with the cell centres as dimension scales /y and /x.
void write_invariants_file(const std::filesystem::path& path, std::span<const std::string_view> names,
                           std::span<const Field> fields, const InvariantsOrigin& origin);

}  // namespace equipde
