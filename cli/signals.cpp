#include "cli/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "data/files/unfinished.hpp"

namespace equipde::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// `timeout` and job schedulers may deliver one request twice.
constexpr std::chrono::seconds same_request{1};

constinit std::atomic<bool> is_quiet = false;
constinit std::atomic<bool> is_polled = false;
constinit std::atomic<bool> is_requested = false;
constinit std::atomic<Clock::time_point> requested_at{};

void on_signal(int /*signal*/) {
  if (is_polled && !is_requested) {
    requested_at = Clock::now();
    is_requested = true;
  }
  if (is_requested && Clock::now() - requested_at.load() < same_request) return;
  Unfinished::remove_all();
  if (is_quiet) _exit(EXIT_FAILURE);
  const std::string_view message =
      isatty(STDERR_FILENO) != 0 ? "\r\033[Kequipde: interrupted\n" : "equipde: interrupted\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(EXIT_FAILURE);
}

}  // namespace

void handle_signals(bool quietly) {
  is_quiet = quietly;
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // Under nohup.
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails like a full disk.
}

bool poll_for_stop() {
  is_polled = true;
  return is_requested;
}

}  // namespace equipde::cli
