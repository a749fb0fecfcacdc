// Stands in for NVRTC in emulated tests: the host compiler builds the same text, with the test's sanitizer.
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string_view>

#include "kernels/cuda/compiler.hpp"

namespace equipde::cuda {
namespace {

struct ScratchFolder {
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("equipde-kernels-" + std::to_string(getpid()));

  ScratchFolder() { std::filesystem::create_directories(path); }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
};

}  // namespace

std::optional<std::string> compiler_problem(int /*architecture*/) { return std::nullopt; }

Compiled compile(const std::string& source, int /*architecture*/) {
  static const ScratchFolder folder;
  static std::atomic count = 0;
  const std::string stem = folder.path / std::to_string(++count);
  const std::string_view head = std::string_view(source).substr(0, source.find("(const __grid_constant__"));
  const std::string_view name = head.substr(head.rfind(' ') + 1);
  std::ofstream(stem + ".cpp") << "#include \"tests/support/cuda_emulation.hpp\"\n"
                               << source << "namespace equipde::cuda {\nextern \"C\" void " << name
                               << "_thread(void** arguments) { emulation::call(" << name
                               << ", arguments); }\n}\n";
  const std::string command = EQUIPDE_EMULATED_COMPILER " '" + stem + ".cpp' -o '" + stem + ".so'";
  // NOLINTNEXTLINE(bugprone-command-processor): the build wrote the command.
  if (std::system(command.c_str()) != 0) {
    throw std::runtime_error("the host compiler refused this kernel:\n" + source);
  }
  return {.code = stem + ".so"};
}

}  // namespace equipde::cuda
