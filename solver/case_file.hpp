// Reads a case file. Expressions stay text here; `Simulation` checks them.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "solver/cases/case.hpp"

namespace equipde {

/// `overrides` are "dotted.key=value", applied in order. Throws InputError.
[[nodiscard]] Case read_case(const std::filesystem::path& file, std::span<const std::string> overrides = {});

/// The same for text that is not on disk; `file` names it in messages and gives the case's folder.
[[nodiscard]] Case parse_case(std::string_view text, const std::filesystem::path& file = "case.toml",
                              std::span<const std::string> overrides = {});

/// "<probe>_<field>" for each probe and each of its fields in turn, then the integrals' names.
[[nodiscard]] std::vector<Located<std::string>> series_names(const Case& problem);

/// The files that parameters and initial data come from.
[[nodiscard]] std::vector<Located<std::filesystem::path>> data_files(const Case& problem);

/// All the files that a case may read, which no output may replace.
[[nodiscard]] std::vector<std::filesystem::path> input_files(const Case& problem,
                                                             const std::filesystem::path& case_file);

/// Makes a model file that was named on the command line independent of the case's folder. Other names, right
/// or misspelt, are returned as they are.
[[nodiscard]] std::string anchored_to_working_folder(const std::string& operator_name);

}  // namespace equipde
