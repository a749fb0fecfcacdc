#include "kernels/cuda/gpu.hpp"

#include <map>
#include <mutex>

#include "kernels/cuda/compiler.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/sweeper.hpp"

namespace equipde::cuda {
namespace {

int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "select the GPU");
  check(cudaDeviceGetAttribute(&value, which, device), "query the GPU");
  return value;
}

}  // namespace

std::optional<std::string> why_unavailable() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver)
    return "no GPU was found: the NVIDIA driver is missing or too old";
  if (status != cudaSuccess) return std::string("no GPU was found: ") + cudaGetErrorString(status);
  if (count == 0) return "no GPU was found";
  return compiler_problem();
}

DeviceLimits device_limits() {
  return {attribute(cudaDevAttrMultiProcessorCount), attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
}

cudaKernel_t load_sweep(const std::string& source) {
  struct Loaded {
    std::string code;  // Loading is lazy, so the code is kept.
    cudaKernel_t kernel = nullptr;
  };
  static std::mutex mutex;
  static std::map<std::string, Loaded> cache;

  const std::scoped_lock lock(mutex);
  Loaded& loaded = cache[source];
  if (loaded.kernel == nullptr) {
    const int architecture =
        10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
    loaded.code = compile(source, architecture).code;
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, loaded.code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "load a kernel");
    check(cudaLibraryGetKernel(&loaded.kernel, library, "sweep"), "find a kernel");
  }
  return loaded.kernel;
}

std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate GPU memory");
  return {static_cast<std::byte*>(memory), [](std::byte* pointer) { cudaFree(pointer); }};
}

void upload(void* to, std::span<const std::byte> from) {
  if (!from.empty())
    check(cudaMemcpy(to, from.data(), from.size(), cudaMemcpyHostToDevice), "copy to the GPU");
}

void download(std::span<std::byte> to, const void* from) {
  if (!to.empty()) check(cudaMemcpy(to.data(), from, to.size(), cudaMemcpyDeviceToHost), "copy from the GPU");
}

}  // namespace equipde::cuda
