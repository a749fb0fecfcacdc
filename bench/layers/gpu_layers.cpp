// Times a C8 5×5 group convolution against cuDNN's dense convolution of the same size, in float32 without
// TF32, and prints CSV. The dense filters are ready-made, which favours them.
//
//   gpu_layers [cuda|cpu]      `cpu` rehearses the smallest shapes
#include <ATen/ATen.h>
#include <ATen/DeviceAccelerator.h>
#include <fmt/format.h>
#include <torch/csrc/autograd/autograd.h>

#include <chrono>
#include <cstdio>
#include <functional>

#include "kernels/filter_basis.hpp"
#include "models/layers/group_convolution.hpp"

namespace equipde {
namespace {

using at::Tensor;
using Operation = std::function<Tensor(const Tensor&, const Tensor&)>;

constexpr int orientations = 8;
constexpr int window = 5;

struct Cost {
  double milliseconds;
  double peak_mebibytes;  ///< Beyond the arguments; 0 on a CPU.
};

Cost cost_of(const Operation& operation, const Tensor& input, const Tensor& weights, bool backward) {
  const bool on_gpu = input.is_cuda();
  const std::vector leaves{input.detach().requires_grad_(backward),
                           weights.detach().requires_grad_(backward)};
  const auto seconds_for = [&](int repeats) {
    const auto start = std::chrono::steady_clock::now();
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const Tensor output = operation(leaves[0], leaves[1]);
      if (backward) torch::autograd::grad({output}, leaves, {input});
    }
    if (on_gpu) at::accelerator::synchronizeDevice(0);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
  };
  seconds_for(1);  // cuDNN tries its algorithms.
  if (on_gpu) at::accelerator::resetPeakStats(0);
  const double seconds = seconds_for(static_cast<int>(0.1 / seconds_for(1)) + 1);
  if (!on_gpu) return {1e3 * seconds, 0};
  const auto bytes = at::accelerator::getDeviceStats(0).allocated_bytes[0];
  return {1e3 * seconds, (bytes.peak - bytes.current) / 0x1p20};
}

void compare(at::Device device, int fields, int size, int batch) {
  const Tensor input = at::randn({batch, fields, orientations, size, size}, device);
  const Tensor weights = at::randn({fields, fields, orientations, basis_size(orientations, window)}, device);
  const Tensor filters = at::randn({fields * orientations, fields * orientations, window, window}, device);
  const Operation factored = [](const Tensor& a, const Tensor& b) {
    return convolve(a, b, window, window / 2, ConvolutionMethod::factored);
  };
  const Operation dense = [](const Tensor& a, const Tensor& b) {
    return at::conv2d(a, b, {}, 1, window / 2);
  };
  for (const bool backward : {false, true}) {
    const Cost ours = cost_of(factored, input, weights, backward);
    const Cost theirs = cost_of(dense, input.flatten(1, 2), filters, backward);
    fmt::print("{},{},{},{},{:.4g},{:.4g},{:.2f},{:.1f},{:.1f}\n", fields, size, batch,
               backward ? "both" : "forward", ours.milliseconds, theirs.milliseconds,
               theirs.milliseconds / ours.milliseconds, ours.peak_mebibytes, theirs.peak_mebibytes);
    std::fflush(stdout);
  }
}

void compare_all(bool on_gpu) {
  at::globalContext().setBenchmarkCuDNN(true);
  at::globalContext().setAllowTF32CuDNN(false);
  fmt::print("fields,size,batch,pass,factored_ms,dense_ms,ratio,factored_mib,dense_mib\n");
  for (const int fields : {4, 16, 64, 128}) {
    for (const auto& [size, batch] : {std::pair{29, 1}, {29, 32}, {128, 1}, {128, 32}}) {
      if (on_gpu || size * batch == 29) compare(on_gpu ? at::kCUDA : at::kCPU, fields, size, batch);
    }
  }
}

}  // namespace
}  // namespace equipde

int main(int count, char** arguments) try {
  const std::string_view device = count > 1 ? arguments[1] : "cuda";
  if (count > 2 || (device != "cpu" && (device != "cuda" || !at::hasCUDA()))) {
    std::fputs("gpu_layers: give cpu, or cuda on a machine with a GPU\n", stderr);
    return 2;
  }
  equipde::compare_all(device == "cuda");
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_layers: %s\n", error.what());
  return 1;
}
