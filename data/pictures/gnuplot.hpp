// Runs gnuplot, which draws the charts. It is a separate process, so that solving loads no graphics
// libraries.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace equipde {

/// A string constant for a script. Whatever `text` holds, gnuplot reads it as text.
[[nodiscard]] std::string gnuplot_text(std::string_view text);

/// The script sets a terminal but no output: what it draws goes to `picture`. Throws std::runtime_error.
void run_gnuplot(std::string_view script, const std::filesystem::path& picture);

}  // namespace equipde
