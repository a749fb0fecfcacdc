#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

#include "cli/signals.hpp"

namespace equipde::cli {
namespace {

constexpr int bar_width = 30;
constexpr std::chrono::milliseconds redraw_interval{100};
constexpr const char* erase_line = "\r\033[K";

std::string time_left(double elapsed_seconds, double done, double remaining) {
  if (elapsed_seconds < 1 || done <= 0) return "";
  const double seconds = elapsed_seconds * remaining / done;
  if (seconds < 100) return fmt::format("{:.0f} s left", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min left", seconds / 60);
  return fmt::format("{:.3g} h left", seconds / 3600);
}

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress ProgressBar::progress() {
  return {.report = [this](double fraction, std::string_view label) { update(fraction, label); },
          .should_stop = poll_for_stop};
}

void ProgressBar::update(double fraction, std::string_view label) {
  if (!on_terminal_) return;
  const Clock::time_point now = Clock::now();
  if (!start_fraction_) {
    start_fraction_ = fraction;
    start_ = now;
  }
  if (now - last_drawn_ < redraw_interval) return;
  last_drawn_ = now;
  visible_ = true;
  fraction = std::clamp(fraction, 0.0, 1.0);
  const std::string filled(static_cast<std::size_t>(fraction * bar_width), '#');
  fmt::print(stderr, "{}[{:.<{}}] {:3.0f}% {:<12} {:.28}", erase_line, filled, bar_width, 100 * fraction,
             time_left(std::chrono::duration<double>(now - start_).count(), fraction - *start_fraction_,
                       1 - fraction),
             label);
}

void ProgressBar::clear() {
  if (visible_) std::fputs(erase_line, stderr);
  visible_ = false;
}

}  // namespace equipde::cli
