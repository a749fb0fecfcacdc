// Named lines of text in a dataset of bytes, with a checksum.
#pragma once

#include <map>
#include <string>

#include "data/hdf5/hdf5.hpp"

namespace equipde {

/// Neither names nor values hold a tab or a line break.
using NamedLines = std::map<std::string, std::string>;

void create_text(hdf5::Group& group, const std::string& name);

/// Overwrites the dataset, which never shrinks.
void write_text(hdf5::Dataset& dataset, const NamedLines& lines);

/// Throws hdf5::Error if the checksum does not match.
[[nodiscard]] NamedLines read_text(const hdf5::Dataset& dataset);

}  // namespace equipde
