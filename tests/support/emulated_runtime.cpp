#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace {

constexpr std::size_t default_shared_bytes = 48 * 1024;
constexpr int max_shared_bytes = 227 * 1024;
constexpr std::size_t memory_bytes = 80'000'000'000;
constexpr std::size_t allocation_alignment = 256;

std::map<const char*, std::size_t> allocations;
std::map<const void*, std::size_t> raised_shared_bytes;
equipde::emulation::Traffic traffic;

bool on_device(const void* pointer, std::size_t bytes) {
  const auto* first = static_cast<const char*>(pointer);
  auto allocation = allocations.upper_bound(first);
  if (allocation == allocations.begin()) return false;
  --allocation;
  return first + bytes <= allocation->first + allocation->second;
}

cudaError_t valid_if(bool condition) { return condition ? cudaSuccess : cudaErrorInvalidValue; }

}  // namespace

namespace equipde::emulation {

cudaError_t launch(const void* kernel, dim3 grid, dim3 block, std::size_t shared_bytes,
                   std::function<void()> thread) {
  const auto raised = raised_shared_bytes.find(kernel);
  if (shared_bytes > (raised == raised_shared_bytes.end() ? default_shared_bytes : raised->second) ||
      grid.x == 0 || grid.y == 0 || grid.z == 0 || grid.y > 65535 || grid.z > 65535 || block.z > 64 ||
      block.x * block.y * block.z == 0 || block.x * block.y * block.z > 1024) {
    return cudaErrorInvalidValue;
  }
  ++traffic.launches;
  run(grid, block, shared_bytes, [](void* call) { (*static_cast<decltype(thread)*>(call))(); }, &thread);
  return cudaSuccess;
}

Traffic traffic_of(const std::function<void()>& work) {
  traffic = {};
  work();
  return traffic;
}

}  // namespace equipde::emulation

// NOLINTBEGIN(readability-identifier-naming): these are CUDA's names.
const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) return "out of memory";
  return error == cudaErrorSymbolNotFound ? "named symbol not found" : "invalid argument";
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) { return valid_if(device == 0); }

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  static const std::map<cudaDeviceAttr, int> h100{
      {cudaDevAttrMultiProcessorCount, 132},
      {cudaDevAttrComputeCapabilityMajor, 9},
      {cudaDevAttrComputeCapabilityMinor, 0},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, max_shared_bytes}};
  *value = h100.at(attribute);
  return valid_if(device == 0);
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  ++traffic.waits;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  if (posix_memalign(pointer, allocation_alignment, bytes) != 0) return cudaErrorMemoryAllocation;
  ++traffic.allocations;
  std::memset(*pointer, 0xff, bytes);
  allocations[static_cast<char*>(*pointer)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* pointer) {
  if (allocations.erase(static_cast<char*>(pointer)) == 0) return valid_if(pointer == nullptr);
  std::free(pointer);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *free = *total = memory_bytes;
  return cudaSuccess;
}

cudaError_t cudaMemset(void* to, int byte, std::size_t bytes) {
  if (!on_device(to, bytes)) return cudaErrorInvalidValue;
  std::memset(to, byte, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  if (bytes == 0) return cudaSuccess;
  const bool upload = kind == cudaMemcpyHostToDevice;
  if (on_device(to, bytes) != upload || on_device(from, bytes) == upload) return cudaErrorInvalidValue;
  ++traffic.waits;
  (upload ? traffic.bytes_up : traffic.bytes_down) += bytes;
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, void*, void*, unsigned, void*,
                                void*, unsigned) {
  *library = static_cast<cudaLibrary_t>(dlopen(static_cast<const char*>(code), RTLD_NOW));
  return valid_if(*library != nullptr);
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  *kernel = static_cast<cudaKernel_t>(dlsym(library, (std::string(name) + "_thread").c_str()));
  return *kernel != nullptr ? cudaSuccess : cudaErrorSymbolNotFound;
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute /*attribute*/, int value) {
  if (value > max_shared_bytes) return cudaErrorInvalidValue;
  raised_shared_bytes[kernel] = value;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared_bytes, cudaStream_t /*stream*/) {
  const auto thread = reinterpret_cast<void (*)(void**)>(kernel);
  return equipde::emulation::launch(kernel, grid, block, shared_bytes, [&] { thread(arguments); });
}
// NOLINTEND(readability-identifier-naming)
