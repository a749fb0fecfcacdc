// How much memory a job may take: the least of the machine's, its control group's and `ulimit`'s.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace equipde {

/// Throws InputError("`what` need ... GB, and ...; `advice`") unless each of so many processes on this
/// machine can take `bytes` more.
void require_memory(double bytes, int processes, std::string_view what, std::string_view advice);

/// The lowest limit on this process's control group and those above it, in either version of their interface.
/// `root` holds proc/ and sys/.
[[nodiscard]] std::optional<double> control_group_limit(const std::filesystem::path& root = "/");

}  // namespace equipde
