// Brings what earlier releases saved for resuming into today's form. The file itself stays as it is.
#pragma once

#include <span>
#include <string>

#include "data/hdf5/checked_text.hpp"

namespace equipde {

/// `fields` are those of the run's frames. Both throw hdf5::Error if the lines are damaged.
[[nodiscard]] NamedLines migrated_checkpoint(const NamedLines& saved, const NamedLines& settings,
                                             std::span<const std::string> fields);
[[nodiscard]] NamedLines migrated_settings(NamedLines saved);

}  // namespace equipde
