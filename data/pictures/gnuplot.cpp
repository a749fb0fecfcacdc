#include "data/pictures/gnuplot.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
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
      std::fflush(file.get()) != 0 || lseek(fileno(file.get()), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
  }
  return file;
}

std::string last_line(int descriptor) {
  constexpr off_t longest = 200;
  std::string text(longest, '\0');
  const off_t start = std::max<off_t>(lseek(descriptor, 0, SEEK_END) - longest, 0);
  text.resize(std::max<ssize_t>(pread(descriptor, text.data(), longest, start), 0));
  text.erase(text.find_last_not_of(" \n") + 1);
  return text.substr(text.find_last_of('\n') + 1);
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
  const ScratchFile messages = scratch_file("");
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
  if (status != 0) throw std::runtime_error("gnuplot failed: " + last_line(fileno(messages.get())));
}

}  // namespace equipde
