#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <stdexcept>
#include <vector>

#include "embedded_headers.hpp"
#include "kernels/cuda/compiler.hpp"

namespace equipde::cuda {
namespace {

/// NVRTC asks for its built-ins by name alone, which finds them only if they are on the system's path or
/// loaded.
void load_builtins_beside(void* nvrtc) {
  const auto version = reinterpret_cast<decltype(&nvrtcVersion)>(dlsym(nvrtc, "nvrtcVersion"));
  int major = 0;
  int minor = 0;
  std::array<char, PATH_MAX> folder{};
  if (version != nullptr && version(&major, &minor) == NVRTC_SUCCESS &&
      dlinfo(nvrtc, RTLD_DI_ORIGIN, folder.data()) == 0)
    dlopen(fmt::format("{}/libnvrtc-builtins.so.{}.{}", folder.data(), major, minor).c_str(), RTLD_NOW);
}

/// The one on the library path, which for a wheel includes pip's, or else that of the toolkit which built
/// this.
void* nvrtc_library() {
  static void* const library = [] {
    void* found = dlopen(EQUIPDE_NVRTC, RTLD_NOW);
    if (found == nullptr) found = dlopen(EQUIPDE_CUDA_LIBRARY_DIR "/" EQUIPDE_NVRTC, RTLD_NOW);
    if (found != nullptr) load_builtins_beside(found);
    return found;
  }();
  return library;
}

template <class Function>
Function* find(const char* name) {
  void* function = dlsym(nvrtc_library(), name);
  if (function == nullptr) throw std::runtime_error(fmt::format("{} lacks {}", EQUIPDE_NVRTC, name));
  return reinterpret_cast<Function*>(function);
}

#define NVRTC(function) find<decltype(function)>(#function)

void check(nvrtcResult result, const std::string& log = "") {
  if (result != NVRTC_SUCCESS) {
    throw std::runtime_error(
        fmt::format("NVRTC could not compile a kernel: {} {}", NVRTC(nvrtcGetErrorString)(result), log));
  }
}

std::string fetch(nvrtcProgram program, decltype(&nvrtcGetCUBINSize) get_size, decltype(&nvrtcGetCUBIN) get) {
  std::size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

/// The newest architecture that NVRTC knows, up to this one; 0 if there is none.
int nearest_known(int architecture) {
  int count = 0;
  check(NVRTC(nvrtcGetNumSupportedArchs)(&count));
  std::vector<int> known(count);
  check(NVRTC(nvrtcGetSupportedArchs)(known.data()));
  const auto newer = std::ranges::upper_bound(known, architecture);
  return newer == known.begin() ? 0 : *std::prev(newer);
}

}  // namespace

std::optional<std::string> compiler_problem(int architecture) {
  if (nvrtc_library() == nullptr) return EQUIPDE_NVRTC " is not on the library path";
  if (nearest_known(architecture) > 0) return std::nullopt;
  return fmt::format("this GPU (sm_{}) is too old for {}", architecture, EQUIPDE_NVRTC);
}

Compiled compile(const std::string& source, int architecture) {
  if (const auto problem = compiler_problem(architecture)) throw std::runtime_error(*problem);
  nvrtcProgram program = nullptr;
  check(NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "sweep.cu", std::ssize(embedded_header_texts),
                                  embedded_header_texts.data(), embedded_header_names.data()));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            NVRTC(nvrtcDestroyProgram));

  const int known = nearest_known(architecture);
  const std::string target =
      fmt::format("--gpu-architecture={}_{}", known == architecture ? "sm" : "compute", known);
  const std::array options{target.c_str(), "--std=c++20", "--fmad=false", "--generate-line-info",
                           "--ptxas-options=-v"};
  const nvrtcResult result = NVRTC(nvrtcCompileProgram)(program, std::ssize(options), options.data());
  std::string log = fetch(program, NVRTC(nvrtcGetProgramLogSize), NVRTC(nvrtcGetProgramLog));
  std::erase(log, '\0');
  check(result, log);
  if (known != architecture) return {fetch(program, NVRTC(nvrtcGetPTXSize), NVRTC(nvrtcGetPTX)), log};
  return {fetch(program, NVRTC(nvrtcGetCUBINSize), NVRTC(nvrtcGetCUBIN)), log};
}

}  // namespace equipde::cuda
