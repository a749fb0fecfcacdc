// A fixture that runs the equipde program as a user would, in a folder of its own.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/summary.hpp"
#include "tests/support/temporary_folder.hpp"

namespace equipde::testing {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

class ProgramTest : public ::testing::Test {
 protected:
  ProgramTest();

  /// `arguments` go through the shell; `environment` is a list of NAME=value.
  [[nodiscard]] Outcome run(std::string_view arguments, std::string_view environment = "") const;

  /// Adds --json and returns the summary. Throws unless the program succeeds.
  [[nodiscard]] Summary run_json(std::string_view arguments) const;

  /// Expects exit status 2, one line on standard error, and nothing else written. Returns that line.
  [[nodiscard]] std::string refusal(std::string_view arguments, std::string_view environment = "") const;

  [[nodiscard]] std::filesystem::path path(std::string_view name) const { return folder_ / name; }
  void write(std::string_view name, std::string_view contents) const;
  [[nodiscard]] std::string read(std::string_view name) const;

  /// Everything in the folder and below it, sorted.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  TemporaryFolder root_;  ///< Also holds what the program prints.
  std::filesystem::path folder_ = root_ / "work";
};

}  // namespace equipde::testing
