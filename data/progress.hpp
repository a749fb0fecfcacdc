// How a long job tells its caller how far it is, and learns that it should stop.
#pragma once

#include <functional>
#include <stdexcept>
#include <string_view>

namespace equipde {

/// Both are called often, from the calling thread.
struct Progress {
  /// `fraction` runs from 0 to 1 over the whole job.
  std::function<void(double fraction, std::string_view label)> report = [](double, std::string_view) {};
  /// Once it holds, the job saves what it can and throws Interrupted.
  std::function<bool()> should_stop = [] { return false; };
};

/// The message says what was kept, and how to go on.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace equipde
