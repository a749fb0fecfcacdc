#include "data/gnuplot.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace equipde {
namespace {

using ScratchFile = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

/// A nameless file that holds `contents`, positioned at its start.
ScratchFile scratch_file(std::string_view contents) {
  ScratchFile file(std::tmpfile());
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
  }
  return file;
}

std::string last_line(std::FILE* file) {
  std::string last;
  std::array<char, 256> line{};
  if (std::fseek(file, 0, SEEK_SET) != 0) return last;
  while (std::fgets(line.data(), line.size(), file) != nullptr) {
    if (line[0] != '\n') last = line.data();
  }
  return last;
}

}  // namespace

std::string gnuplot_text(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char c : text) {
    quoted += std::isalnum(c) != 0 || c == ' ' ? std::string(1, c) : fmt::format("\\0{:03o}", c);
  }
  return quoted + '"';
}

void run_gnuplot(std::string_view script, const std::filesystem::path& picture) {
  const ScratchFile input = scratch_file(script);
  const ScratchFile messages = scratch_file("\n");
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, fileno(messages.get()), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, picture.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   0666);

  std::string program = "gnuplot";
  std::string no_user_settings = "--default-settings";
  const std::array<char*, 3> words{program.data(), no_user_settings.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, program.c_str(), &streams, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run gnuplot (package gnuplot-nox)");
  }

  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) throw std::runtime_error("gnuplot failed: " + last_line(messages.get()));
}

}  // namespace equipde
