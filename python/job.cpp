#include "python/job.hpp"

#include <omp.h>

#include <chrono>
#include <optional>

namespace equipde::python {
namespace {

namespace nb = nanobind;
using Clock = std::chrono::steady_clock;

/// Taking the GIL from a busy thread costs 5 ms.
constexpr std::chrono::milliseconds time_between_visits{100};

class ThreadCount {
 public:
  explicit ThreadCount(int threads) {
    if (threads > 0) omp_set_num_threads(threads);
  }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

}  // namespace

void Job::run(const std::function<void(const Progress&)>& work) const {
  std::optional<nb::python_error> raised;
  Clock::time_point next_visit = Clock::now();
  double fraction = 0;
  const auto visit_python = [&] {
    if (raised || Clock::now() < next_visit) return;
    const nb::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) nb::raise_python_error();
      if (!on_progress.is_none()) on_progress(fraction);
    } catch (const nb::python_error& error) {
      raised.emplace(error);
    }
    next_visit = Clock::now() + time_between_visits;
  };
  const auto report = [&](double done, std::string_view /*label*/) {
    fraction = done;
    visit_python();
  };
  const auto should_stop = [&] {
    visit_python();
    return raised.has_value();
  };

  try {
    const ThreadCount thread_count(threads);
    const nb::gil_scoped_release no_gil;
    work({report, should_stop});
  } catch (const std::exception& outcome) {
    if (!raised) throw;
    raised->value().attr("add_note")(outcome.what());
  }
  if (raised) throw std::move(*raised);
  if (!on_progress.is_none()) on_progress(1.0);
}

}  // namespace equipde::python
