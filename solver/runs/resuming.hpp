// Whether a case may continue a saved run, and with which frames.
#pragma once

#include <string>
#include <vector>

#include "data/hdf5/checked_text.hpp"
#include "solver/cases/case.hpp"
#include "solver/devices/communicator.hpp"
#include "solver/operator.hpp"

namespace equipde {

/// All that a run's results depend on but its frames, by the case file's keys. Data files and the operator
/// count by their contents, so they may be moved. A value that a later release may change also has a line
/// "aliases of KEY", with the word "default" or a built-in operator's name.
[[nodiscard]] NamedLines settings_of(const Case& problem, const Operator& used, Communicator& processes);

/// Values agree if they are equal or share an alias, and a key that is not set has the alias "default".
/// Throws InputError, which names the first difference.
void require_same_settings(const NamedLines& saved, const NamedLines& given, const std::string& run);

/// The case with the frames in `kept`, and then its own later ones. Throws InputError if it ends before them.
[[nodiscard]] Case continued(Case problem, const std::vector<double>& kept, const std::string& run);

}  // namespace equipde
