#include "solver/device.hpp"

#include "data/error.hpp"
#include "kernels/cpu/sweeper.hpp"
#include "kernels/cuda/sweeper.hpp"

namespace equipde {

std::string_view name_of(Device device) {
  if (device == Device::automatic) return "auto";
  return device == Device::cpu ? "cpu" : "cuda";
}

Device choose_device(Device requested, double cpu_seconds) {
  // About what it takes to start the driver and compile a run's kernels, at half a second each.
  constexpr double gpu_start_seconds = 4;
  if (requested == Device::cpu || (requested == Device::automatic && cpu_seconds < gpu_start_seconds)) {
    return Device::cpu;
  }
  const auto obstacle = cuda::why_unavailable();
  if (obstacle && requested == Device::cuda)
    throw InputError("--device cuda", *obstacle + "; use --device cpu");
  return obstacle ? Device::cpu : Device::cuda;
}

std::unique_ptr<Sweeper> make_sweeper(Device device, const SweeperSetup& setup) {
  return device == Device::cuda ? cuda::make_sweeper(setup) : cpu::make_sweeper(setup);
}

}  // namespace equipde
