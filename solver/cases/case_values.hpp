// The kinds of value that several sections of a case file share. Each function throws InputError.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "data/settings/settings.hpp"
#include "solver/cases/case.hpp"

namespace equipde {

/// A number, text, or a list of those, which is a vector or a matrix.
[[nodiscard]] Formula read_formula(const Setting& setting);
[[nodiscard]] FormulaOrFile read_formula_or_file(Setting& setting, const std::filesystem::path& folder);

/// A name typed on the command line may be completed by the shell, so one that exists in the working folder
/// is made absolute, in `name` too.
[[nodiscard]] const std::string& read_file_name(Setting& name);

/// The entry `a` or `b` of `table`, if any. An override displaces the file's alternative; other clashes are
/// refused.
const Setting* one_of(Setting& table, std::string_view a, std::string_view b);

}  // namespace equipde
