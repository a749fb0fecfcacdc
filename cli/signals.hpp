// What Ctrl-C, SIGTERM and a closed terminal do to the program.
#pragma once

namespace equipde::cli {

/// From now on they remove unpublished files and end the program with status 1, unless a job polls.
void handle_signals(bool quietly);

/// Whether one has arrived. After the first call they leave it to the caller to stop, unless the user
/// insists.
[[nodiscard]] bool poll_for_stop();

}  // namespace equipde::cli
