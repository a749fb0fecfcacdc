#include "solver/devices/device.hpp"

#include <fmt/format.h>

#include "data/error.hpp"
#include "kernels/cpu/sweeper.hpp"
#include "kernels/cuda/sweeper.hpp"

namespace equipde {
namespace {

std::optional<std::string> why_not_gpu(double bytes) {
  if (auto obstacle = cuda::why_unavailable()) return obstacle;
  const auto free = static_cast<double>(cuda::free_bytes());
  if (bytes <= free) return std::nullopt;
  return fmt::format("this case needs {:.1f} GB, and the GPU has {:.1f} GB free", bytes / 1e9, free / 1e9);
}

}  // namespace

std::string_view name_of(Device device) {
  if (device == Device::automatic) return "auto";
  return device == Device::cpu ? "cpu" : "cuda";
}

Device choose_device(Device requested, double cpu_seconds, double bytes, int gpu) {
  // About what it takes to start the driver and compile a run's kernels, at half a second each.
  constexpr double gpu_start_seconds = 4;
  if (requested == Device::cpu || (requested == Device::automatic && cpu_seconds < gpu_start_seconds)) {
    return Device::cpu;
  }
  if (gpu > 0) cuda::prefer_gpu(gpu);
  const auto obstacle = why_not_gpu(bytes);
  if (obstacle && requested == Device::cuda)
    throw InputError("--device cuda", *obstacle + "; use --device cpu");
  return obstacle ? Device::cpu : Device::cuda;
}

std::unique_ptr<Sweeper> make_sweeper(Device device, const SweeperSetup& setup) {
  return device == Device::cuda ? cuda::make_sweeper(setup) : cpu::make_sweeper(setup);
}

}  // namespace equipde
