// A progress bar on standard error, drawn only on a terminal.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "data/progress.hpp"

namespace equipde::cli {

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  /// `fraction` runs from 0 to 1 over the whole job. Cheap to call often: it draws ten times a second at
  /// most.
  void update(double fraction, std::string_view label = {});

  /// For a job to report to this bar. Once the job has called `should_stop`, SIGINT and SIGTERM make that
  /// true instead of ending the program.
  [[nodiscard]] Progress progress();

  /// Erases the bar, so that other output starts on a clean line.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool on_terminal_;
  bool visible_ = false;
  /// Those of the first update, so that set-up and the work before a resume do not count towards the pace.
  std::optional<double> start_fraction_;
  Clock::time_point start_;
  Clock::time_point last_drawn_ = Clock::now();
};

}  // namespace equipde::cli
