// The errors that the library throws, and help for wording them.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace equipde {

/// Its message is one line that says where, what, and what to do.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// `where` is a file, a file and line ("plate.toml:14"), or an option.
  InputError(std::string_view where, std::string_view what)
      : std::runtime_error(std::string(where) + ": " + std::string(what)) {}
};

/// The solution stopped being finite, or needs ever smaller steps. The message names the field and the time.
class Diverged : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Output could not be written, as on a full disk.
class WriteError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// `; did you mean "<nearest of valid>"?`, or nothing if none is near.
[[nodiscard]] std::string suggestion(std::string_view name, std::span<const std::string> valid);

/// `unknown <kind> "<name>"`, with that suggestion.
[[nodiscard]] std::string unknown_name(std::string_view kind, std::string_view name,
                                       std::span<const std::string> valid);

/// The same, but for a short list of choices, which it names if none is near.
[[nodiscard]] std::string unknown_choice(std::string_view kind, std::string_view name,
                                         std::span<const std::string> choices);

}  // namespace equipde
