#include "tests/cli/program.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <stdexcept>

namespace equipde::testing {

namespace fs = std::filesystem;

ProgramTest::ProgramTest() { fs::create_directory(folder_); }

Outcome ProgramTest::run(std::string_view arguments, std::string_view environment) const {
  const std::string command = fmt::format("cd '{}' && {} '{}' {} </dev/null >../out 2>../err",
                                          folder_.string(), environment, EQUIPDE_PROGRAM, arguments);
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read("../out"), read("../err")};
}

Summary ProgramTest::run_json(std::string_view arguments) const {
  const Outcome outcome = run(fmt::format("{} --json", arguments));
  if (outcome.status != 0) {
    throw std::runtime_error(fmt::format("`{}` gave status {}: {}", arguments, outcome.status, outcome.err));
  }
  return Summary(nlohmann::json::parse(outcome.out));
}

std::string ProgramTest::refusal(std::string_view arguments, std::string_view environment) const {
  SCOPED_TRACE(arguments);
  const std::vector<std::string> before = files();
  const Outcome outcome = run(arguments, environment);
  EXPECT_EQ(outcome.status, 2) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, ::testing::MatchesRegex("equipde: [^\n]+\n"));
  EXPECT_EQ(files(), before);
  return outcome.err;
}

void ProgramTest::write(std::string_view name, std::string_view contents) const {
  fs::create_directories(path(name).parent_path());
  std::ofstream(path(name), std::ios::binary) << contents;
}

std::string ProgramTest::read(std::string_view name) const {
  std::ifstream file(path(name), std::ios::binary);
  if (!file) throw std::runtime_error(fmt::format("cannot read {}", name));
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> ProgramTest::files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(folder_)) {
    names.push_back(entry.path().lexically_relative(folder_));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace equipde::testing
