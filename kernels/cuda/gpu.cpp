#include "kernels/cuda/gpu.hpp"

#include <future>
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

int architecture() {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
}

}  // namespace

void prefer_gpu(int number) {
  int count = 0;
  // A GPU that cannot be started is reported by `why_unavailable`.
  if (cudaGetDeviceCount(&count) == cudaSuccess && count > 0)
    static_cast<void>(cudaSetDevice(number % count));
}

std::optional<std::string> why_unavailable() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver)
    return "no GPU was found: the NVIDIA driver is missing or too old";
  if (status != cudaSuccess) return std::string("no GPU was found: ") + cudaGetErrorString(status);
  if (count == 0) return "no GPU was found";
  // A GPU is counted even if another process holds it exclusively; only making a context shows that.
  if (const cudaError_t started = cudaFree(nullptr); started != cudaSuccess) {
    return std::string("no GPU could be started: ") + cudaGetErrorString(started);
  }
  return compiler_problem(architecture());
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "query the GPU");
  return free;
}

DeviceLimits device_limits() {
  return {attribute(cudaDevAttrMultiProcessorCount), attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
}

std::vector<cudaKernel_t> load_kernels(std::span<const std::string> sources, const char* name) {
  struct Loaded {
    std::string code;  // Loading is lazy, so the code is kept.
    cudaKernel_t kernel = nullptr;
  };
  static std::mutex mutex;
  static std::map<std::string, Loaded> cache;

  const std::scoped_lock lock(mutex);
  std::map<std::string, std::future<Compiled>> compiling;
  for (const std::string& source : sources) {
    if (cache[source].kernel == nullptr && !compiling.contains(source))
      compiling[source] = std::async(std::launch::async, compile, source, architecture());
  }
  for (auto& [source, compiled] : compiling) {
    Loaded& loaded = cache[source];
    loaded.code = compiled.get().code;
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, loaded.code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "load a kernel");
    check(cudaLibraryGetKernel(&loaded.kernel, library, name), "find a kernel");
  }
  std::vector<cudaKernel_t> kernels;
  for (const std::string& source : sources) kernels.push_back(cache[source].kernel);
  return kernels;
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

std::byte* Arena::at_least(std::size_t bytes) {
  if (bytes > capacity_) {
    memory_ = allocate(bytes);  // Freeing the old memory waits for the kernels that use it.
    capacity_ = bytes;
    check(cudaMemset(memory_.get(), 0xff, bytes), "clear GPU memory");
  }
  return memory_.get();
}

std::size_t Arena::append(std::span<const std::byte> part, std::vector<std::byte>& bytes) {
  constexpr std::size_t alignment = alignof(std::max_align_t);
  const std::size_t start = (bytes.size() + alignment - 1) / alignment * alignment;
  bytes.resize(start);
  bytes.insert(bytes.end(), part.begin(), part.end());
  return start;
}

}  // namespace equipde::cuda
