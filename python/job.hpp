// A call from Python into the library: it runs without the GIL, and stops when Python asks.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "data/progress.hpp"
#include "solver/devices/device.hpp"

namespace equipde::python {

struct Job {
  Device device = Device::automatic;
  int threads = 0;               ///< Zero leaves the choice to OpenMP.
  nanobind::object on_progress;  ///< None, or a function of the fraction done.

  /// An exception from a signal handler or from `on_progress` makes `should_stop` hold. It is raised once
  /// `work` has saved what it can.
  void run(const std::function<void(const Progress&)>& work) const;
};

}  // namespace equipde::python
